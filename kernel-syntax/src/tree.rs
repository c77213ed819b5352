//! The nodes of the tree. Names of locals and labels have been resolved.
#![allow(missing_docs, reason = "the nodes mirror Rust's own grammar")]

use crate::Hole;
use crate::encoding::{Encode, nodes};
use std::rc::Rc;

/// An index into the function's sites.
pub type SiteId = u32;
/// An index into [`Function::locals`].
pub type LocalId = u32;
/// Names one loop or labelled block of a function.
pub type LabelId = u32;

nodes! {
    struct Function {
        name: String,
        /// What a [`Line`] refers to.
        files: Vec<String>,
        at: Line,
        /// Those of its closures too.
        locals: Vec<Local>,
        /// The pattern of each parameter, with the site of its type.
        params: Vec<Typed>,
        /// The site of the return type.
        result: Option<SiteId>,
        body: Expr,
    }

    /// A place in the source. Line 0 stands for the enclosing expression's.
    #[derive(Copy, Default)]
    struct Line {
        file: u32,
        line: u32,
    }

    struct Local {
        name: String,
        mutable: bool,
    }

    /// A pattern whose value is first coerced to a type.
    struct Typed {
        pattern: Pattern,
        ty: Option<SiteId>,
    }

    /// A use of a local.
    #[derive(Copy)]
    enum Variable {
        Only { local: LocalId },
        /// Several locals have the name. The site says which one rustc means, given macro hygiene.
        Shadowed { site: SiteId },
    }

    /// Where a primitive type comes from.
    enum TypeRef {
        Site { site: SiteId },
        /// A suffix, or a cast in a tree without sites.
        Named { name: String },
        /// A literal takes its type from the enclosing cast, whose target is in this site.
        CastTo { site: SiteId },
        /// A literal in a pattern, or in a tree without sites, takes the type of what it meets.
        Open,
    }

    /// The digits of a literal. A float stays text until its type is known, to be rounded once.
    enum Number {
        Integer { value: u64 },
        Float { digits: String },
    }

    struct Expr {
        at: Line,
        kind: ExprKind,
    }

    /// An operator has no site where the syntax proves its operands primitive.
    enum ExprKind {
        Bool { value: bool },
        Literal { number: Number, ty: TypeRef },
        /// The message of an `expect`, or a literal to format.
        Text { text: String },
        Local { variable: Variable },
        Constant { site: SiteId },
        /// A function as a value.
        Item { name: String, site: Option<SiteId> },
        /// `_` on the left of an assignment.
        Discard,
        Tuple { fields: Vec<Expr> },
        Array { elements: Vec<Expr> },
        Repeat { element: Box<Expr>, len: SiteId },
        /// A struct or a variant, by the last segment of its path, unless `constructor` names it.
        Construct { name: String, site: Option<SiteId>, constructor: Option<SiteId>, fields: Vec<(String, Expr)>, base: Option<Box<Expr>> },
        Range { start: Option<Box<Expr>>, end: Option<Box<Expr>>, inclusive: bool },
        Field { base: Box<Expr>, name: String },
        Index { base: Box<Expr>, index: Box<Expr>, site: Option<SiteId> },
        Deref { operand: Box<Expr> },
        Borrow { mutable: bool, operand: Box<Expr> },
        Unary { op: UnaryOp, operand: Box<Expr>, site: Option<SiteId> },
        Binary { op: BinaryOp, left: Box<Expr>, right: Box<Expr>, site: Option<SiteId> },
        And { left: Box<Expr>, right: Box<Expr> },
        Or { left: Box<Expr>, right: Box<Expr> },
        Assign { place: Box<Expr>, value: Box<Expr> },
        /// `order` says which side goes first, where that may matter.
        CompoundAssign { op: BinaryOp, place: Box<Expr>, value: Box<Expr>, site: Option<SiteId>, order: Option<SiteId> },
        Cast { operand: Box<Expr>, ty: TypeRef },
        Call { name: String, args: Vec<Expr>, site: Option<SiteId> },
        Method { name: String, receiver: Box<Expr>, args: Vec<Expr>, site: Option<SiteId> },
        /// A call of a closure or of a function value.
        Apply { callee: Box<Expr>, args: Vec<Expr> },
        Closure { closure: Rc<Closure> },
        Block { label: Option<LabelId>, block: Block },
        /// The condition may be a chain of `Let`s and `And`s, here, in `While` and in guards.
        If { condition: Box<Expr>, then: Block, otherwise: Option<Box<Expr>> },
        Let { pattern: Pattern, scrutinee: Box<Expr> },
        Match { scrutinee: Box<Expr>, arms: Vec<Arm> },
        Loop { label: LabelId, body: Block },
        While { label: LabelId, condition: Box<Expr>, body: Block },
        For { label: LabelId, pattern: Pattern, iterable: Box<Expr>, body: Block },
        Break { label: LabelId, value: Option<Box<Expr>> },
        Continue { label: LabelId },
        Return { value: Option<Box<Expr>> },
        /// `convert` leads to the `From` that changes the error, if one does.
        Try { operand: Box<Expr>, convert: Option<SiteId> },
        Panic { message: Message },
        Print { to_stderr: bool, message: Message },
    }

    /// A format string and its arguments.
    struct Message {
        /// One piece more than there are holes.
        text: Vec<String>,
        holes: Vec<Hole>,
        values: Vec<Expr>,
    }

    #[derive(Copy)]
    enum UnaryOp { Neg, Not }

    #[derive(Copy)]
    enum BinaryOp { Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge }

    struct Closure {
        by_move: bool,
        /// The outer locals that it may use.
        captures: Vec<LocalId>,
        /// The locals that it assigns to, or borrows mutably, as a whole.
        replaced: Vec<LocalId>,
        params: Vec<Typed>,
        body: Expr,
    }

    struct Block {
        statements: Vec<Statement>,
        tail: Option<Box<Expr>>,
    }

    enum Statement {
        Let { target: Typed, init: Option<Box<Expr>>, otherwise: Option<Box<Expr>> },
        Expr { expr: Expr },
    }

    struct Arm {
        pattern: Pattern,
        guard: Option<Expr>,
        body: Expr,
    }

    enum Pattern {
        Wild,
        /// `by_ref` is set by `ref`, and holds whether `mut` follows it.
        Bind { local: LocalId, by_ref: Option<bool>, inner: Option<Box<Pattern>> },
        Equal { value: Bound },
        Range { start: Option<Bound>, end: Option<Bound>, inclusive: bool },
        /// A tuple, or a tuple struct or variant. `last` is what follows `..`.
        /// `declared` has the variant's own name, where a `use` could have changed it.
        Positional { name: Option<String>, declared: Option<SiteId>, first: Vec<Pattern>, last: Vec<Pattern> },
        /// A struct or a variant, with braces or as a bare path.
        Named { name: String, declared: Option<SiteId>, fields: Vec<(String, Pattern)>, is_path: bool },
        Slice { first: Vec<Pattern>, rest: Option<Box<Pattern>>, last: Vec<Pattern> },
        Reference { inner: Box<Pattern> },
        Or { cases: Vec<Pattern> },
    }

    /// A value in a pattern.
    enum Bound {
        Bool { value: bool },
        Literal { negative: bool, number: Number },
        Constant { site: SiteId },
    }
}

impl BinaryOp {
    /// The method of core's trait that this operator calls.
    pub fn method(self) -> &'static str {
        match self {
            BinaryOp::Add => "add",
            BinaryOp::Sub => "sub",
            BinaryOp::Mul => "mul",
            BinaryOp::Div => "div",
            BinaryOp::Rem => "rem",
            BinaryOp::BitAnd => "bitand",
            BinaryOp::BitOr => "bitor",
            BinaryOp::BitXor => "bitxor",
            BinaryOp::Shl => "shl",
            BinaryOp::Shr => "shr",
            BinaryOp::Eq => "eq",
            BinaryOp::Ne => "ne",
            BinaryOp::Lt => "lt",
            BinaryOp::Le => "le",
            BinaryOp::Gt => "gt",
            BinaryOp::Ge => "ge",
        }
    }

    /// Whether this is one of the six comparisons.
    pub fn compares(self) -> bool {
        use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}
