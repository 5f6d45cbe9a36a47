//! The macros of oxcl. Use them through the `oxcl` crate.

mod body;
mod cfg;
mod compute;
mod device;
mod device_fn;
mod expansion;
mod imports;
mod kernel;
mod library;
mod opencl_c;
mod outline;
mod root;

use proc_macro::TokenStream;

#[doc = include_str!("kernel/README.md")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), item.into()).into()
}

#[doc = include_str!("compute/README.md")]
#[proc_macro]
pub fn compute(closure: TokenStream) -> TokenStream {
    compute::expand(closure.into()).into()
}

#[doc = include_str!("device_fn/README.md")]
#[proc_macro]
pub fn device_fn(closure: TokenStream) -> TokenStream {
    device_fn::expand(closure.into()).into()
}

#[doc = include_str!("opencl_c/README.md")]
#[proc_macro]
pub fn include_opencl(input: TokenStream) -> TokenStream {
    opencl_c::expand(input.into()).into()
}

#[doc = include_str!("device/README.md")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    device::expand(options.into(), item.into()).into()
}

/// Declares part of the library that devices run in place of std. Only `oxcl` itself uses it.
#[doc(hidden)]
#[proc_macro]
pub fn library(sections: TokenStream) -> TokenStream {
    library::expand(sections.into()).into()
}

/// Goes on with a body or a module, once rustc has expanded calls in it. Only marked macros use it.
#[doc(hidden)]
#[proc_macro]
pub fn resume(job: TokenStream) -> TokenStream {
    let resumed = syn::parse::<expansion::Resumed>(job).and_then(|job| match job.kind.to_string().as_str() {
        body::JOB => body::resume(job).map(expansion::answer),
        compute::JOB => Ok(expansion::answer(compute::resume(job))),
        device_fn::JOB => Ok(expansion::answer(device_fn::resume(job))),
        _ => device::module::resume(job),
    });
    resumed.unwrap_or_else(syn::Error::into_compile_error).into()
}
