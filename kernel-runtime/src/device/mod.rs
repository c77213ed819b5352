/// A device.
#[derive(Clone, Debug)]
pub struct Device(());
