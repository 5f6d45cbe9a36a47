//! Writes the Rust functions.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::Settings;
use super::preprocess::Unit;
use super::signature::{Element, Kernel, Kind};

pub(super) fn module(settings: &Settings, unit: &Unit, kernels: &[Kernel]) -> TokenStream {
    let oxcl = crate::root::oxcl();
    let mut names = Names::default();
    let functions: Vec<_> = kernels.iter().map(|kernel| names.fresh(&kernel.name)).collect();
    // Named after a kernel, so that one module can include several files.
    let program =
        format_ident!("__OXCL_PROGRAM_OF_{}", functions.first().map_or(format_ident!("nothing"), Ident::clone));
    let functions =
        kernels.iter().zip(&functions).map(|(kernel, name)| function(&oxcl, settings, &program, name, kernel));
    let files = unit.files.iter().map(|file| file.to_string_lossy());
    let (text, options) = (&unit.text, settings.options.join(" "));
    quote! {
        #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*

        #[allow(non_upper_case_globals)]
        static #program: #oxcl::__private::LazyProgram = #oxcl::__private::LazyProgram::new(#text, #options);

        #(#functions)*
    }
}

fn function(oxcl: &TokenStream, settings: &Settings, program: &Ident, name: &Ident, kernel: &Kernel) -> TokenStream {
    let mut taken = Names::default();
    // A parameter `N` would be read as a pattern if the user's module has such a constant.
    let names: Vec<_> = kernel.parameters.iter().map(|parameter| taken.fresh(&parameter.name.to_lowercase())).collect();
    let types = kernel.parameters.iter().map(|parameter| rust_type(oxcl, settings, &parameter.kind));
    let arguments = kernel.parameters.iter().zip(&names).map(|(parameter, name)| match parameter.kind {
        Kind::Value(Element::Named(_)) => quote!(#oxcl::ByValue(#name)),
        _ => quote!(#name),
    });
    let c_name = &kernel.name;
    let summary = format!("Binds the arguments of the kernel `{c_name}` in `{}`.", kernel.at.file);
    quote! {
        #[doc = #summary]
        ///
        /// # Safety
        ///
        /// C is not checked. On the grid that it is given, the kernel must stay inside its arguments, write only those
        /// that are `&mut`, leave valid values in them, and have no undefined behaviour of its own.
        #[allow(non_snake_case, dead_code, private_interfaces, private_bounds, clippy::too_many_arguments)]
        pub unsafe fn #name<'a>(#(#names: #types),*) -> #oxcl::Call<'a> {
            unsafe { #program.call(#c_name, [#(#oxcl::KernelArgument::pass(#arguments)),*]) }
        }
    }
}

fn rust_type(oxcl: &TokenStream, settings: &Settings, kind: &Kind) -> TokenStream {
    let element = |element: &Element| match element {
        Element::Number(scalar, lanes) => {
            let scalar = format_ident!("{scalar}");
            if *lanes == 1 { quote!(::core::primitive::#scalar) } else { quote!([::core::primitive::#scalar; #lanes]) }
        }
        Element::Named(name) => settings.rust_type(name).map(|ty| quote!(#ty)).unwrap_or_default(),
        Element::Any => quote!(impl #oxcl::DeviceType + ::core::marker::Copy),
    };
    match kind {
        Kind::Value(value) => element(value),
        Kind::Global { element: item, written } => {
            let item = element(item);
            match written {
                true => quote!(&'a mut (impl #oxcl::GlobalSliceMut<Element = #item> + ?::core::marker::Sized)),
                false => quote!(&'a (impl #oxcl::GlobalSlice<Element = #item> + ?::core::marker::Sized)),
            }
        }
        Kind::Local(item) => {
            let item = element(item);
            quote!(#oxcl::LocalSlice<#item>)
        }
        Kind::Image { written: true } => quote!(&'a mut #oxcl::Image<impl #oxcl::Pixel>),
        Kind::Image { written: false } => quote!(&'a #oxcl::Image<impl #oxcl::Pixel>),
        Kind::Sampler => quote!(#oxcl::Sampler),
    }
}

/// Gives C's names Rust identifiers that differ from each other.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    /// The name itself, or with `_` added while Rust reserves it or it is taken.
    fn fresh(&mut self, c_name: &str) -> Ident {
        let mut name = c_name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if name.trim_matches('_').is_empty() {
            name = "argument".to_owned();
        }
        let reserved = |name: &str| syn::parse_str::<Ident>(name).is_err() || name == "gen";
        while reserved(&name) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        Ident::new(&name, Span::call_site())
    }
}
