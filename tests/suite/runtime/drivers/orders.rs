//! A test tells a stand-in how to fail through a file, so that it can change its mind later.

pub fn told(failure: &str) -> bool {
    let path = std::env::var_os("STAND_IN_ORDERS").unwrap();
    std::fs::read_to_string(path).is_ok_and(|orders| orders == failure)
}
