//! Blocks, statements and loops.

use crate::Generator;
use crate::scope::{Closure, Label, Right};
use crate::types::Ty;

const MAX_LOOPS: usize = 3;

impl Generator {
    /// An expression keeps to one line, so that a panic in it has one line to name.
    pub(crate) fn separator(&self) -> &'static str {
        if self.depth == 0 { "\n" } else { " " }
    }

    pub(crate) fn block(&mut self, ty: Option<&Ty>) -> String {
        let count = if ty.is_some() { self.rng.u32(..3) } else { self.rng.u32(1..4) };
        let outer = self.scope.variables.len();
        self.block_of(count, outer, ty)
    }

    /// A block that ends by hashing the variables from position `first` on.
    pub(crate) fn block_of(&mut self, count: u32, first: usize, ty: Option<&Ty>) -> String {
        self.scoped(|g| {
            let mut lines = Vec::new();
            for later in (0..count).rev() {
                // Some fuel is kept back for what follows.
                let kept = g.fuel * later / (later + 2);
                if g.fuel > kept {
                    g.fuel -= kept + 1;
                    lines.push(g.statement());
                    g.fuel += kept;
                }
            }
            let hashed = g.scope.variables[first..].iter().filter(|_| g.scope.hashes);
            let hashed = hashed.filter(|variable| variable.right >= Right::Read);
            lines.extend(
                hashed.map(|variable| format!("*h = mix(*h, {}.digest());", variable.place)),
            );
            lines.extend(ty.map(|ty| g.expression(ty)));
            let separator = g.separator();
            format!("{{{separator}{}{separator}}}", lines.join(separator))
        })
    }

    fn statement(&mut self) -> String {
        let statement = match self.rng.u32(..35) {
            0..6 => self.assignment(),
            6..8 => Some(self.conditional(None)),
            8 => Some(self.matching(None)),
            9..11 => self.for_loop(),
            11 => Some(self.counted_loop(None)),
            12..15 => self.jump().map(|jump| format!("if {} {{ {jump}; }}", self.rarely())),
            15 => self.let_else(),
            16 | 17 => self.with_reference(),
            18 => Some(self.with_closure()),
            19 | 20 => self.call(|_| true).map(|call| format!("let _ = {call};")),
            21 | 23 => self.change_in_place(),
            24 | 25 => Some(self.stepped_by_hand()),
            26 => self.change_variant(),
            27 => Some(self.late_initialisation()),
            22 if self.percent(8) => Some(format!("assert!(!{});", self.rarely())),
            _ => None,
        };
        statement.unwrap_or_else(|| self.declaration())
    }

    /// A condition that is seldom true.
    fn rarely(&mut self) -> String {
        let ty = self.integer();
        format!("(mix(1, {}.digest()) % 4 == 0)", self.expression(&ty))
    }

    fn declaration(&mut self) -> String {
        let ty = self.any_type();
        let (annotation, value) = match self.percent(50) {
            true => (format!(": {ty}"), self.inferred(&ty)),
            false => (String::new(), self.expression(&ty)),
        };
        let names = self.scope.readable().filter(|variable| variable.place.starts_with('v'));
        let names: Vec<String> = names.map(|variable| variable.place.clone()).collect();
        if self.percent(12)
            && let Some(name) = self.pick(&names)
        {
            self.scope.declare(&name, &ty, Right::Write);
            return format!("let mut {name}{annotation} = {value};");
        }
        format!("let {}{annotation} = {value};", self.irrefutable(&ty, true))
    }

    fn late_initialisation(&mut self) -> String {
        let (name, ty, condition) = (self.name("v"), self.any_type(), self.expression(&Ty::Bool));
        let (first, second) = (self.expression(&ty), self.expression(&ty));
        self.scope.declare(&name, &ty, Right::Read);
        format!("let {name}; if {condition} {{ {name} = {first}; }} else {{ {name} = {second}; }}")
    }

    /// Changes the fields of a variant, which a pattern borrows by default.
    fn change_variant(&mut self) -> Option<String> {
        let (root, place, ty) = self.place(Right::Write, |ty| matches!(ty, Ty::Enum(_)))?;
        self.scoped(|g| {
            g.scope.limit(&root, Right::None);
            let pattern = g.compose(&ty, &mut |g, ty| {
                let name = g.name("r");
                g.scope.declare(&format!("(*{name})"), ty, Right::Write);
                name
            });
            Some(format!("if let {pattern} = &mut {place} {}", g.block(None)))
        })
    }

    /// An iterator in a variable, which may lose items at either end before a loop takes the rest.
    fn stepped_by_hand(&mut self) -> String {
        let (name, chain) = (self.name("i"), self.chain());
        self.scoped(|g| {
            let mut steps = String::new();
            let first = g.scope.variables.len();
            for _ in 0..g.rng.u32(..3) {
                let step = match g.rng.u32(..3) {
                    0 if chain.reversible => "next_back()".into(),
                    1 => format!("nth({})", g.index(2)),
                    _ => "next()".into(),
                };
                let taken = g.name("v");
                g.scope.declare(&taken, &Ty::Option(chain.item.clone().into()), Right::Read);
                steps += &format!("let {taken} = {name}.{step}; ");
            }
            let item = g.irrefutable(&chain.item, true);
            let head = [
                format!("for {item} in {name}"),
                format!("while let Some({item}) = {name}.next()"),
            ];
            let (head, (label, body)) = (g.one_of(&head), g.loop_body(first, None));
            // The `match` keeps the temporaries that the iterator borrows.
            format!("match {} {{ mut {name} => {{ {steps}{label}: {head} {body} }} }}", chain.text)
        })
    }

    fn let_else(&mut self) -> Option<String> {
        let (jump, (value, ty)) = (self.jump()?, self.subject());
        Some(format!("let {} = {value} else {{ {jump} }};", self.refutable(&ty, true)))
    }

    fn assignment(&mut self) -> Option<String> {
        let (_, place, ty) = self.place(Right::Write, |_| true)?;
        let operators: &[&str] = match ty {
            Ty::Integer(_) => &["=", "+=", "-=", "*=", "^=", "^=", "|=", "&="],
            Ty::Float(_) => &["=", "+=", "-=", "*=", "/="],
            Ty::Bool => &["=", "^=", "|=", "&="],
            _ => &["="],
        };
        if self.percent(10)
            && let Some((_, other, _)) = self.place(Right::Write, |part| *part == ty)
        {
            return Some(format!("({place}, {other}) = ({other}, {});", self.expression(&ty)));
        }
        Some(format!("{place} {} {};", self.one_of(operators), self.inferred(&ty)))
    }

    /// A `break`, a `continue` or a `return`.
    pub(crate) fn jump(&mut self) -> Option<String> {
        let label = self.pick(&self.scope.labels.clone()).filter(|_| self.percent(85));
        Some(match label {
            Some(Label { name, is_loop: true, .. }) if self.percent(50) => {
                format!("continue {name}")
            }
            Some(Label { name, value: None, .. }) => format!("break {name}"),
            Some(Label { name, value: Some(ty), .. }) => {
                format!("break {name} {}", self.expression(&ty))
            }
            None => {
                let ty = self.scope.result.clone().filter(|_| self.percent(40))?;
                format!("return {}", self.expression(&ty))
            }
        })
    }

    /// The label, and a body that hashes the variables from position `first` on.
    fn loop_body(&mut self, first: usize, value: Option<&Ty>) -> (String, String) {
        let name = self.name("'l");
        self.scope.labels.push(Label { name: name.clone(), is_loop: true, value: value.cloned() });
        let count = if self.scope.labels.len() > MAX_LOOPS { 0 } else { self.rng.u32(1..5) };
        (name, self.block_of(count, first, None))
    }

    fn for_loop(&mut self) -> Option<String> {
        self.scoped(|g| {
            let first = g.scope.variables.len();
            let (pattern, iterable) = if g.percent(25) {
                let (root, place, ty) = g.place(Right::Write, |ty| matches!(ty, Ty::Array(..)))?;
                let (Ty::Array(element, _), name) = (ty, g.name("r")) else { return None };
                g.scope.limit(&root, Right::None);
                g.scope.declare(&format!("(*{name})"), &element, Right::Write);
                (name, g.one_of(&[format!("&mut {place}"), format!("{place}.iter_mut().rev()")]))
            } else {
                let chain = g.chain();
                (g.irrefutable(&chain.item, true), chain.text)
            };
            let (label, body) = g.loop_body(first, None);
            Some(format!("{label}: for {pattern} in {iterable} {body}"))
        })
    }

    /// A `loop` that gives a value, or else a `while`.
    pub(crate) fn counted_loop(&mut self, ty: Option<&Ty>) -> String {
        let (counter, limit) = (self.name("n"), self.index(5));
        let start = format!("let mut {counter} = {limit};");
        self.scoped(|g| {
            let first = g.scope.variables.len();
            g.scope.declare(&counter, &Ty::USIZE, Right::Read);
            let last = ty.map(|ty| g.expression(ty));
            let (label, body) = g.loop_body(first, ty);
            let head = match last {
                Some(last) => format!("loop {{ if {counter} == 0usize {{ break {last}; }}"),
                None => format!("while {counter} > 0usize {{"),
            };
            format!("{{ {start} {label}: {head} {counter} -= 1; {body} }} }}")
        })
    }

    /// A block in which a part of a variable is borrowed. A condition may choose the part.
    fn with_reference(&mut self) -> Option<String> {
        let right = self.one_of(&[Right::Read, Right::Write, Right::Write]);
        let (borrow, left) =
            if right == Right::Write { ("&mut ", Right::None) } else { ("&", Right::Read) };
        let (root, place, ty) = self.place(right, |_| true)?;
        self.scoped(|g| {
            let mut value = format!("{borrow}{place}");
            if g.percent(30)
                && let Some((other_root, other, _)) = g.place(right, |part| *part == ty)
            {
                value = format!(
                    "if {} {{ {value} }} else {{ {borrow}{other} }}",
                    g.expression(&Ty::Bool)
                );
                g.scope.limit(&other_root, left);
            }
            g.scope.limit(&root, left);
            let name = g.name("r");
            g.scope.declare(&format!("(*{name})"), &ty, right);
            Some(format!("{{ let {name} = {value}; {} }}", g.block(None)))
        })
    }

    /// A block with a closure, which may change some variables or its copies of them.
    fn with_closure(&mut self) -> String {
        let (name, param, moves) = (self.name("c"), self.any_type(), self.percent(40));
        let result = if self.percent(40) { param.clone() } else { self.any_type() };
        let (closure, captured) = self.scoped(|g| {
            g.scope.enter_closure(&result);
            g.scope.limit_where(Right::None, |_| g.rng.bool());
            g.scope.limit_where(Right::Read, |_| g.rng.bool());
            let captured: Vec<_> = g.scope.readable().cloned().collect();
            let (pattern, keyword) =
                (g.irrefutable(&param, true), if moves { "move " } else { "" });
            (
                format!("{keyword}|{pattern}: {param}| -> {result} {}", g.block(Some(&result))),
                captured,
            )
        });
        self.scoped(|g| {
            for variable in captured.iter().filter(|_| !moves) {
                let left = if variable.right == Right::Write { Right::None } else { Right::Read };
                g.scope.limit(&variable.place, left);
            }
            g.scope.closures.push(Closure { name: name.clone(), param, result: result.clone() });
            let (call, value) = (g.call_closure(&result).expect("it is in scope"), g.name("v"));
            let first = g.scope.variables.len();
            g.scope.declare(&value, &result, Right::Write);
            let rest = g.block_of(2, first, None);
            format!("{{ let mut {name} = {closure}; let mut {value} = {call}; {rest} }}")
        })
    }

    /// A method or a function that takes `&mut`.
    fn change_in_place(&mut self) -> Option<String> {
        let (root, place, ty) = self.place(Right::Write, |_| true)?;
        self.frozen(|g| {
            g.scope.limit(&root, Right::None);
            Some(match (&ty, g.rng.u32(..7)) {
                (Ty::Array(_, len), 0 | 1) => {
                    format!("{place}.swap({}, {});", g.index(*len), g.index(*len))
                }
                (Ty::Array(_, len), 2) => format!("{place}[{}..].reverse();", g.index(len + 1)),
                (Ty::Array(_, len), 3) => format!("{place}.rotate_left({});", g.index(len + 1)),
                (Ty::Array(_, len), 4) => format!("exchange(&mut {place}, {});", g.index(len + 1)),
                (Ty::Array(element, len), 5) => {
                    let (start, value) = (g.index(*len), g.expression(element));
                    format!("*middle(&mut {place}[{start}..]) = {value};")
                }
                (Ty::Array(element, len), _) => {
                    format!("{place}[..{}].fill({});", g.index(len + 1), g.expression(element))
                }
                (Ty::Option(_), 0) => format!("{place}.take();"),
                (Ty::Option(inner), _) => {
                    format!(
                        "if let Some(inner) = &mut {place} {{ *inner = {}; }}",
                        g.expression(inner)
                    )
                }
                _ => format!(
                    "{{ let mut other = {}; core::mem::swap(&mut {place}, &mut other); }}",
                    g.expression(&ty)
                ),
            })
        })
    }
}
