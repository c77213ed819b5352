//! Puts a kernel, and all that its launches derive from it, into the parts of a bundle.

use super::compiler::{self, Compiler};
use super::examples::Examples;
use super::source::Recipe;
use super::{Target, refusal, target};
use crate::{Error, Result};
use anykern_core::bundle::{self, Contents, Entry, Output, Part, Role};
use anykern_core::kernel::Kernel;
use anykern_core::mapping::{self, GroupShape, Merge, Partials};
use anykern_core::{passes, printing};

pub(super) fn contents(recipes: &[Recipe], targets: &[Target], strips: bool) -> Result<Contents> {
    let compiler = Compiler::new(targets.iter().filter_map(|target| target.language()), strips)?;
    let mut writer = Writer { compiler, keeps_ir: targets.contains(&Target::Cpu), strips };
    let mut kernels: Vec<Entry> = Vec::new();
    for recipe in recipes {
        let kernel = recipe.kernel()?;
        let name = &kernel.module.name;
        if kernels.iter().any(|known| known.name == *name) {
            return Err(refusal(format!(
                "two kernels are called `{name}`; give one another name with `source().named(..)`"
            )));
        }
        kernels.push(writer.entry(recipe, kernel)?);
    }
    let producer = concat!("anykern ", env!("CARGO_PKG_VERSION")).into();
    Ok(Contents { producer, stripped: strips, kernels, code: writer.compiler.code })
}

/// See [`Source::text`](super::Source::text).
pub(super) fn text(recipe: &Recipe, target: Target) -> Result<String> {
    let kernel = recipe.kernel()?;
    recipe.tunings.iter().try_for_each(|tuning| tuning.check(&kernel))?;
    let group = recipe.groups(&kernel)?.first().copied();
    let output = match recipe.outputs(&kernel.signature.result)[0] {
        Output::Nothing => Output::Nothing,
        output if output.reduction().is_some() && group.is_none() => output,
        _ => Output::Each,
    };
    let kernel = completed(&kernel, group)?;
    let mut examples = Examples::new(&kernel, group);
    recipe.tunings.iter().for_each(|tuning| examples.tuned(tuning));
    examples.checked();
    let example = &examples.launches[0];
    let thread = &examples.forms[example.form].module;
    let module_for = |capabilities| {
        let (plan, _, capabilities) = examples.plan(example, output, capabilities);
        Ok(compiler::finish(mapping::map(thread, &kernel.signature, plan), &capabilities)?.module)
    };
    let Some(language) = target.language() else { return target::assembly(module_for) };
    let emitter = target::emitter(language)?;
    let class = compiler::classes(&emitter, thread)[0];
    let module = module_for((emitter.capabilities)(language, class))?;
    let code = (emitter.emit)(&module, language, class).map_err(Error::from_driver)?;
    String::from_utf8(code.bytes).map_err(Error::bug)
}

fn optimised(mut kernel: Kernel) -> Kernel {
    passes::optimise(&mut kernel.module);
    kernel
}

/// A lowered kernel, optimised for its group if it has one.
fn completed(kernel: &Kernel, group: Option<GroupShape>) -> Result<Kernel> {
    let Some(shape) = group else { return Ok(optimised(kernel.clone())) };
    let kernel = optimised(mapping::specialise(kernel, shape));
    mapping::check_barriers(&kernel.module, &kernel.signature).map_err(Error::from_rejection)?;
    Ok(kernel)
}

struct Writer {
    compiler: Compiler,
    keeps_ir: bool,
    strips: bool,
}

/// What all parts of one kernel share.
struct Order<'a> {
    name: &'a str,
    recipe: &'a Recipe,
    outputs: &'a [Output],
    merge: Option<Merge<'a>>,
}

impl Writer {
    fn entry(&mut self, recipe: &Recipe, kernel: Kernel) -> Result<Entry> {
        let (name, outputs) =
            (kernel.module.name.clone(), recipe.outputs(&kernel.signature.result));
        let function = recipe.merge()?.filter(|_| outputs.contains(&Output::Merged));
        if self.strips && printing::prints(&kernel) {
            return Err(refusal(format!(
                "`{name}` prints, and a stripped bundle holds none of your text; remove its \
                 `println!` or `dbg!`, or do not strip"
            )));
        }
        recipe.tunings.iter().try_for_each(|tuning| tuning.check(&kernel))?;
        let function = function.map(|function| optimised(renamed(function, &name)));
        let merge = function.as_ref().map(|function| {
            Merge::new(function).ok_or_else(|| {
                refusal(format!("what merges for `{name}` must not print or use a group"))
            })
        });
        let order = Order { name: &name, recipe, outputs: &outputs, merge: merge.transpose()? };

        let groups = recipe.groups(&kernel)?;
        let mut part = match groups.is_empty() {
            true => self.launched(&order, &completed(&kernel, None)?, None)?,
            false => bare(&kernel),
        };
        for shape in groups {
            let extents = (0..shape.rank()).map(|axis| shape.extent(axis) as usize).collect();
            let grouped = self.launched(&order, &completed(&kernel, Some(shape))?, Some(shape))?;
            part.derived.push((Role::Group(extents), grouped));
        }
        if let Some((function, merge)) = function.as_ref().zip(order.merge) {
            let mut merging = self.with_ir(function);
            let folder = self.helper(&order, merge.folding_kernel(), &[Output::Nothing])?;
            merging.derived.push((Role::Folder(Output::Merged, merge.fan_in()), folder));
            part.derived.push((Role::Merge, merging));
        }
        if self.strips {
            bundle::strip_part(&mut part);
        }
        Ok(Entry { name, outputs, part })
    }

    /// The part for a kernel as the user launches it.
    fn launched(
        &mut self,
        order: &Order<'_>,
        kernel: &Kernel,
        group: Option<GroupShape>,
    ) -> Result<Part> {
        let mut part = self.with_ir(kernel);
        if !self.compiler.has_languages() {
            return Ok(part);
        }
        let examples = order.examples(kernel, group);
        let (plain, reductions): (Vec<Output>, Vec<Output>) = order
            .outputs
            .iter()
            .partition(|output| matches!(output, Output::Nothing | Output::Each));
        let below = if reductions.is_empty() { 0 } else { examples.two_passes_below() };
        let (in_one_pass, in_two_passes) = (below < u64::MAX, below > 0);
        let fixed: Vec<_> = reductions.into_iter().filter(|&it| it != Output::Merged).collect();

        let mut outputs = if in_two_passes { vec![Output::Each] } else { plain };
        outputs.extend(fixed.iter().filter(|_| in_one_pass));
        self.compile(&mut part, examples, &outputs)?;
        part.two_passes_below = below;
        if let Some(merge) = order.merge.filter(|_| in_one_pass) {
            let kernel = optimised(merge.after(kernel));
            let mut merging = bare(&kernel);
            self.compile(&mut merging, order.examples(&kernel, None), &[Output::Merged])?;
            part.derived.push((Role::Merging, merging));
        }
        if in_two_passes {
            let loader = mapping::loading_kernel(&kernel.signature.result);
            let merging = order.merge.map(|merge| merge.after(&loader));
            let mut loader = self.helper(order, loader, &fixed)?;
            if let Some(merging) = merging {
                loader
                    .derived
                    .push((Role::Merging, self.helper(order, merging, &[Output::Merged])?));
            }
            part.derived.push((Role::Loader, loader));
        }
        for reduction in fixed.into_iter().filter_map(Output::reduction) {
            let folder = Partials::new(&kernel.signature.result, reduction).folding_kernel();
            let role = Role::Folder(Output::of(Some(reduction)), Partials::FAN_IN);
            part.derived.push((role, self.helper(order, folder, &[Output::Nothing])?));
        }
        Ok(part)
    }

    /// The part for a kernel of the runtime's own. The CPU makes those from the IR when it needs them.
    fn helper(&mut self, order: &Order<'_>, kernel: Kernel, outputs: &[Output]) -> Result<Part> {
        let kernel = optimised(renamed(kernel, order.name));
        let (mut part, mut examples) = (bare(&kernel), Examples::new(&kernel, None));
        examples.last_resort();
        self.compile(&mut part, examples, outputs).map(|()| part)
    }

    fn compile(
        &mut self,
        part: &mut Part,
        examples: Examples<'_>,
        outputs: &[Output],
    ) -> Result<()> {
        for &output in outputs {
            part.programs.extend(self.compiler.programs(&examples, output)?);
        }
        let checked = &examples.forms[0].profile;
        part.overwrites.clone_from(&checked.overwrites);
        part.statements = (!checked.loops).then_some(checked.size);
        part.guards = examples.forms.into_iter().filter_map(|form| form.guard).collect();
        Ok(())
    }

    fn with_ir(&self, kernel: &Kernel) -> Part {
        let ir = self.keeps_ir.then(|| {
            let mut module = kernel.module.clone();
            if self.strips {
                bundle::strip_module(&mut module);
            }
            module.encode()
        });
        Part { ir, ..bare(kernel) }
    }
}

impl Order<'_> {
    fn examples<'a>(&self, kernel: &'a Kernel, group: Option<GroupShape>) -> Examples<'a> {
        let mut examples = Examples::new(kernel, group);
        self.recipe.tunings.iter().for_each(|tuning| examples.tuned(tuning));
        examples.usual();
        examples.last_resort();
        examples
    }
}

/// Only the kernel's name may show in a stripped bundle.
fn renamed(mut kernel: Kernel, name: &str) -> Kernel {
    kernel.module.name = name.into();
    kernel
}

/// A part with no code.
fn bare(Kernel { module, signature, sites, .. }: &Kernel) -> Part {
    let entry = module.function(module.entry);
    Part {
        signature: signature.clone(),
        input_types: entry.params.iter().map(|&param| entry.ty(param)).collect(),
        sites: sites.clone(),
        ir: None,
        overwrites: vec![false; signature.arguments.len()],
        statements: None,
        two_passes_below: 0,
        guards: Vec::new(),
        programs: Vec::new(),
        derived: Vec::new(),
    }
}
