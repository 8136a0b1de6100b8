//! Writing the `kernels!` block for a program.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::compare::Found;
use super::compiler::Compiler;
use super::findings::access;
use super::question::{Place, Topic};
use super::signature::Signature;
use crate::safe::error::{Result, error};
use crate::safe::kernel::builtin::Builtin;
use crate::safe::program::is_identifier;
use crate::safe::{AccessQualifier, AddressSpace, Parameter, Program};

/// The most that `kernels!` takes within the compiler's limit on recursion.
const MAX_ARGUMENTS: usize = 120;
const LINE_WIDTH: usize = 100;

const IMAGES: [(&str, &str); 8] = [
    ("image1d_t", "Image1d"),
    ("image1d_array_t", "Image1dArray"),
    ("image1d_buffer_t", "Image1dBuffer"),
    ("image2d_t", "Image2d"),
    ("image2d_array_t", "Image2dArray"),
    ("image3d_t", "Image3d"),
    ("image2d_depth_t", "Image2d"),
    ("image2d_array_depth_t", "Image2dArray"),
];

/// Rust's keywords that are names in C, and have a form with `r#`.
const KEYWORDS: &str = "abstract as async await become box dyn final fn gen impl in let loop \
    macro match mod move mut override priv pub ref trait try type unsafe unsized use virtual where \
    yield";
/// Those that have no such form, and the prelude's names that a pattern would take for values.
const UNUSABLE: [&str; 9] = [
    "_", "crate", "self", "Self", "super", "Err", "None", "Ok", "Some",
];
/// The types that a struct must not hide.
const TAKEN: &str = "Buffer Depth32 Kernels Local Option Pipe Result Rgba Sampler Self String Vec";

impl Program {
    /// The Rust source of a [`kernels!`](crate::kernels) block for all the kernels, as
    /// `dyncl check --rust` prints it. It compiles, and passes [`Program::verify`].
    ///
    /// The OpenCL compiler cannot list a struct's fields, so each struct is declared as bytes of
    /// the right size. A kernel does not determine an image's format either. Comments mark both for
    /// you to fill in.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) in the same cases as [`Program::verify`].
    pub fn to_rust(&self) -> Result<String> {
        let mut kernels = BTreeMap::new();
        for name in self.kernel_names()? {
            let signature = Signature::of(self.instance(&name)?)?;
            kernels.insert(name, signature);
        }
        let mut texts = Compiler::new(self).settle(|compiler| {
            let (mut block, mut methods) = (Block::default(), String::new());
            for (name, signature) in &kernels {
                methods += &block
                    .method(compiler, name, signature)
                    .unwrap_or_else(|cause| {
                        format!(
                            "        // `{}` is left out: {cause}.\n",
                            name.escape_debug()
                        )
                    });
            }
            block.text(&methods)
        })?;
        texts.dedup();
        match <[String; 1]>::try_from(texts) {
            Ok([text]) => Ok(text),
            Err(_) => Err(error!(
                Unsupported,
                "the context's devices lay out the types differently"
            )),
        }
    }
}

/// What the methods need beside them.
#[derive(Default)]
struct Block {
    /// Paths within the crate.
    imports: BTreeSet<String>,
    /// The C name and size of each struct, by its Rust name.
    structs: BTreeMap<String, (String, usize)>,
}

impl Block {
    /// The declaration, or why there can be none.
    fn method(
        &mut self,
        compiler: &mut Compiler<'_>,
        kernel: &str,
        signature: &Signature,
    ) -> Result<String, String> {
        let (part, parameters) = (signature.part, &signature.parameters);
        let name = rust_name(kernel).filter(|name| name != "new");
        let name = name.ok_or("no method can have its name")?;
        if parameters.len() > MAX_ARGUMENTS {
            return Err(format!(
                "more than {MAX_ARGUMENTS} arguments need an `ArgList`"
            ));
        }
        // All are asked for before any is missed, so that one build answers them.
        let types: Vec<_> = parameters
            .iter()
            .map(|own| self.argument(compiler, part, own))
            .collect();
        let mut list = Vec::new();
        for (index, (parameter, ty)) in parameters.iter().zip(types).enumerate() {
            let ty = ty.ok_or_else(|| format!("Rust has no type for argument {index}"))?;
            let name = rust_name(&parameter.name);
            list.push(format!(
                "{}: {ty}",
                name.unwrap_or(format!("argument_{index}"))
            ));
        }
        let mut text = format!("        fn {name}({});\n", list.join(", "));
        if text.len() > LINE_WIDTH {
            let lines = list.join(",\n            ");
            text = format!("        fn {name}(\n            {lines},\n        );\n");
        }
        if parameters.iter().any(Parameter::is_image) {
            text.insert_str(0, "        // Give each image the format of yours.\n");
        }
        Ok(text)
    }

    fn argument(
        &mut self,
        compiler: &mut Compiler<'_>,
        part: usize,
        parameter: &Parameter,
    ) -> Option<String> {
        if parameter.is_image() {
            return self.image(compiler, part, parameter);
        }
        let element = self.element(compiler, part, &parameter.type_name);
        let (lender, container) = match parameter.address_space {
            _ if parameter.is_pipe() => ("&mut ", "Pipe"),
            // Only a sampler is a value without a size.
            AddressSpace::PRIVATE => {
                return element.or_else(|| Some(format!("&{}", self.import("Sampler"))));
            }
            AddressSpace::LOCAL => ("", "Local"),
            _ if parameter.is_writable_pointer() => ("&mut ", "Buffer"),
            _ => ("&", "Buffer"),
        };
        let element = element?;
        Some(format!("{lender}{}<{element}>", self.import(container)))
    }

    fn image(
        &mut self,
        compiler: &mut Compiler<'_>,
        part: usize,
        parameter: &Parameter,
    ) -> Option<String> {
        let place = Place::root(part, &parameter.type_name);
        let mut is_it = |name| match (parameter.image_type(), &place) {
            (None, Some(place)) => compiler.says(place, Topic::IsImage(access(parameter), name)),
            (own, _) => own == Some(name),
        };
        let (c_name, image) = IMAGES.into_iter().find(|(name, _)| is_it(name))?;
        let lender = if parameter.access == AccessQualifier::READ_ONLY {
            "&"
        } else {
            "&mut "
        };
        let format = match c_name.contains("depth") {
            true => self.import("pixel::Depth32"),
            false => self.import("pixel::Rgba") + "<f32>",
        };
        Some(format!("{lender}{}<{format}>", self.import(image)))
    }

    fn element(
        &mut self,
        compiler: &mut Compiler<'_>,
        part: usize,
        type_name: &str,
    ) -> Option<String> {
        let c_name = type_name.strip_suffix('*').unwrap_or(type_name);
        match c_name {
            "sampler_t" => return None,
            "void" => return Some("u8".into()),
            _ => {}
        }
        let found = Found::at(compiler, &Place::root(part, type_name)?, None)?;
        let size = found.inner.size;
        let number = match c_name.strip_prefix("atomic_") {
            Some(name) => Builtin::named(name),
            None if c_name.ends_with('*') => {
                Builtin::named(if size == 4 { "uint" } else { "ulong" })
            }
            None => None,
        };
        let inner = match found
            .inner
            .builtin
            .or(number.filter(|own| own.size() == size))
        {
            Some(own) if own == own.lane() => own.rust_name(),
            Some(vector) => self.import(&format!("vector::{}", vector.rust_name())),
            None => self.stand_in(c_name, size),
        };
        Some(
            found
                .lengths
                .iter()
                .rfold(inner, |inner, len| format!("[{inner}; {len}]")),
        )
    }

    /// The last part of `path`, which is now imported.
    fn import(&mut self, path: &str) -> String {
        self.imports.insert(path.to_owned());
        path.rsplit(':').next().unwrap_or(path).to_owned()
    }

    /// The name of a struct that has the size of a C type.
    fn stand_in(&mut self, c_name: &str, size: usize) -> String {
        let c_name = c_name.split('[').next().unwrap_or(c_name).trim_end();
        let bare = c_name.rsplit(' ').next().unwrap_or(c_name);
        let mut name = String::new();
        for word in bare.strip_suffix("_t").unwrap_or(bare).split('_') {
            let mut letters = word.chars();
            name.extend(
                letters
                    .next()
                    .map(|c| c.to_ascii_uppercase())
                    .into_iter()
                    .chain(letters),
            );
        }
        if !is_identifier(&name) {
            name.insert_str(0, "Struct");
        }
        let own = (c_name.to_owned(), size);
        while TAKEN.split(' ').any(|taken| taken == name)
            || IMAGES.iter().any(|&(_, image)| image == name)
            || Builtin::named(&name.to_lowercase()).is_some()
            || *self.structs.entry(name.clone()).or_insert(own.clone()) != own
        {
            name += "Struct";
        }
        name
    }

    fn text(&self, methods: &str) -> String {
        let mut text = String::new();
        for module in ["pixel::", "vector::", ""] {
            let inside = self
                .imports
                .iter()
                .filter_map(|path| path.strip_prefix(module));
            let _ = match &inside
                .filter(|name| !name.contains(':'))
                .collect::<Vec<_>>()[..]
            {
                [] => Ok(()),
                [name] => writeln!(text, "use dyncl::{module}{name};"),
                names => writeln!(text, "use dyncl::{module}{{{}}};", names.join(", ")),
            };
        }
        for (name, (c_name, size)) in &self.structs {
            let _ = write!(
                text,
                "\ndyncl::kernel_struct! {{\n    pub struct {name} {{\n        \
                 // Put the fields of `{c_name}` in place of these bytes.\n        \
                 pub _bytes: [u8; {size}],\n    }}\n}}\n"
            );
        }
        let _ = write!(
            text,
            "\ndyncl::kernels! {{\n    pub struct Kernels {{\n{methods}    }}\n}}\n"
        );
        text.trim_start().to_owned()
    }
}

/// A name of C as Rust spells it, if it can.
fn rust_name(name: &str) -> Option<String> {
    let prefix = if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        "r#"
    } else {
        ""
    };
    (is_identifier(name) && !UNUSABLE.contains(&name)).then(|| format!("{prefix}{name}"))
}
