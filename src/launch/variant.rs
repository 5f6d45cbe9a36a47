//! One way of writing a kernel as C, and its program on one device.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use oxcl_codegen::compile::Compiled;
use oxcl_codegen::ir::{self, Arena, SiteInfo, SiteKind};
use oxcl_codegen::schedule::{Geometry, Refusal};
use oxcl_codegen::{CompileError, opencl};
use oxcl_runtime::api::{Buffer, Device, Error, KernelPanic, Result};
use oxcl_runtime::launch::{DeviceKernel, KernelSource, Lines, Reporter, Stream};

use super::lowered::{refusal, stream_of};

/// A bound kernel's C for one device, which is built when it is first needed.
pub(crate) struct Variant {
    pub source: opencl::Source,
    pub geometry: Geometry,
    pub refusals: Vec<Refusal>,
    pub notes: Vec<String>,
    /// Its row in a profile.
    label: &'static str,
    device: Device,
    sites: Arc<Sites>,
    built: OnceLock<Built>,
    /// Lets one thread build. A failure is not kept, since it may be a passing lack of memory.
    building: Mutex<()>,
}

pub(crate) struct Built {
    pub kernel: DeviceKernel,
    /// One for each `opencl::Parameter::Table`, in order.
    pub tables: Vec<Buffer<u8>>,
}

impl Variant {
    /// What the compiler made of `kernel` for this device, or the error that users get for its refusal.
    pub fn new(
        kernel: &ir::Kernel,
        label: &'static str,
        compiled: std::result::Result<Compiled, CompileError>,
        device: &Device,
    ) -> Result<Self> {
        let Compiled { source, geometry, refusals, notes } = compiled.map_err(|error| match error {
            CompileError::DeviceLacks { at, feature } => {
                let feature = format!("{feature}, which kernel `{}` uses at {at}", kernel.name);
                Error::Unsupported { device: device.name().to_owned(), feature }
            }
            error => refusal(&kernel.name, error),
        })?;
        let sites = Arc::new(Sites { kernel: kernel.name.clone(), sites: kernel.sites.clone() });
        Ok(Self {
            source,
            geometry,
            refusals,
            notes,
            label,
            device: device.clone(),
            sites,
            built: OnceLock::new(),
            building: Mutex::new(()),
        })
    }

    #[inline]
    pub fn built(&self) -> Result<&Built> {
        self.built.get().map_or_else(|| self.build(), Ok)
    }

    #[cold]
    fn build(&self) -> Result<&Built> {
        let _alone = self.building.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(built) = self.built.get() {
            return Ok(built);
        }
        let opencl::Source { text, entry, build_options: options, parameters, .. } = &self.source;
        let source = KernelSource { name: self.label, text, entry, options };
        let kernel = DeviceKernel::build(&self.device, source, Some(self.sites.clone()))?;
        let tables = parameters.iter().filter_map(|parameter| match parameter {
            opencl::Parameter::Table(bytes) => Some(self.device.upload(&bytes[..])),
            _ => None,
        });
        let tables = tables.collect::<Result<_>>()?;
        Ok(self.built.get_or_init(|| Built { kernel, tables }))
    }
}

/// Turns the words that a device sends back into panics and printed text.
struct Sites {
    kernel: String,
    sites: Arena<SiteInfo>,
}

impl Reporter for Sites {
    fn fault(&self, record: &[u64]) -> Error {
        let fault = opencl::Fault::decode(record).expect("the runtime reports only a record that was written");
        let SiteInfo { at, message, .. } = &self.sites[fault.site];
        let work_item = fault.work_item.map(|id| id as usize);
        KernelPanic::new(&self.kernel, at.file, at.line, at.column, work_item, message.render(&fault.words)).into()
    }

    fn lines(self: Arc<Self>, buffer: &[u64]) -> Arc<dyn Lines> {
        Arc::new(Text { sites: self, printed: opencl::Printed::decode(buffer) })
    }
}

/// A launch's lines, and after them one that counts those which did not fit.
struct Text {
    sites: Arc<Sites>,
    printed: opencl::Printed,
}

impl Lines for Text {
    fn stream(&self, line: usize) -> Option<Stream> {
        match self.printed.lines.get(line) {
            Some(&(site, _)) => stream_of(self.sites.sites[site].kind),
            None => (line == self.printed.lines.len() && self.printed.dropped > 0).then_some(Stream::Stderr),
        }
    }

    fn print(&self, line: usize) {
        let (Sites { kernel, sites }, dropped) = (&*self.sites, self.printed.dropped);
        match self.printed.lines.get(line).map(|(site, words)| (&sites[*site], words)) {
            Some((site, words)) if matches!(site.kind, SiteKind::Stderr) => eprint!("{}", site.message.render(words)),
            Some((site, words)) => print!("{}", site.message.render(words)),
            None => eprintln!("kernel `{kernel}` printed {dropped} more times than the device had room for"),
        }
    }
}
