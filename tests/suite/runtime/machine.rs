//! Machines that have the stand-ins of `drivers/`, and no other driver.

#![cfg(all(feature = "cpu", feature = "cuda", feature = "opencl", feature = "wgpu"))]

use super::child::Child;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A machine whose only drivers are those in one folder.
pub(super) struct Machine(TempDir);

impl Machine {
    pub(super) fn bare() -> Machine {
        let machine = Machine(TempDir::new().unwrap());
        fs::create_dir(machine.path("vendors")).unwrap();
        machine
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(super) fn install(&self, source: &str, library: &str, flags: &[&str]) {
        let drivers = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/runtime/drivers");
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.args(["--edition=2024", "--crate-type=cdylib"]).args(flags).arg(drivers.join(source));
        assert!(rustc.arg("-o").arg(self.path(library)).status().unwrap().success());
    }

    pub(super) fn with_cuda() -> Machine {
        let machine = Machine::bare();
        machine.install("cuda.rs", "libcuda.so", &[]);
        machine
    }

    pub(super) fn with_opencl(self) -> Machine {
        for vendor in fs::read_dir("/etc/OpenCL/vendors").unwrap().map(Result::unwrap) {
            fs::copy(vendor.path(), self.path("vendors").join(vendor.file_name())).unwrap();
        }
        self
    }

    pub(super) fn with_vulkan() -> Machine {
        let machine = Machine::bare();
        machine.install("vulkan.rs", "libstand_in.so", &[]);
        let driver = r#"{"library_path": "./libstand_in.so", "api_version": "1.3.0"}"#;
        let manifest = format!(r#"{{"file_format_version": "1.0.0", "ICD": {driver}}}"#);
        fs::write(machine.path("vulkan.json"), manifest).unwrap();
        machine
    }

    pub(super) fn child(&self, argument: &str, orders: &str) -> Child {
        fs::write(self.path("orders"), orders).unwrap();
        Child::new(argument)
            .env("STAND_IN_ORDERS", self.path("orders"))
            .env("LD_LIBRARY_PATH", self.0.path())
            .env("ANYKERN_CACHE", self.path("cache"))
            .env("CUDA_VISIBLE_DEVICES", "")
            .env("OPENCL_DYLIB_PATH", self.path("libfailing.so"))
            .env("OCL_ICD_VENDORS", self.path("vendors"))
            .without("OCL_ICD_FILENAMES")
            .env("VK_DRIVER_FILES", self.path("vulkan.json"))
    }
}

/// In a child, tells its stand-ins how to behave from now on.
pub(super) fn order(failure: &str) {
    fs::write(std::env::var_os("STAND_IN_ORDERS").unwrap(), failure).unwrap();
}
