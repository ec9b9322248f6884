//! Arithmetic on thread ids. An integer is split into a *base* and a *pattern*, which add up to it.
//!
//! ```text
//!                        base                pattern
//!   i = group * 256 + x  a multiple of 256   x
//!   j = i + 64 * k       a multiple of 64    x
//!   w = j >> 6           anything            none: in a wave, x only differs below bit 6
//!   l = j & 63           0                   x & 63
//!   s = i * i            anything            none, and the split is lost
//! ```
//!
//! A pattern depends on the thread alone, so branches and loops can only make a *base* divergent.
//! Each operation here returns a form whose base is uniform if the operands' bases are, or `None`.
//! The uniformity engine then runs on the bases, with those that got `None` as its sources.

mod patterns;

pub(crate) use patterns::Pattern;
use patterns::{LANE, Node, Patterns, resized};

use crate::ssa::code::{Binary, Comparison, Launch, Level, Query, signed, wrapped};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub base: Base,
    pub pattern: Option<Pattern>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Exact(u64),
    /// A group's id times at most its size. Adding a thread's id is taken not to overflow.
    Groups(u32),
    /// This many low bits are zero.
    Aligned(u8),
}

/// How a value changes from a thread to its neighbour.
pub(crate) enum Step {
    None,
    Fixed(i64),
    AtRunTime,
    Irregular,
}

impl Base {
    pub fn zeros(self) -> u8 {
        match self {
            Self::Exact(number) => number.trailing_zeros() as u8,
            Self::Groups(scale) => scale.trailing_zeros() as u8,
            Self::Aligned(zeros) => zeros,
        }
    }

    fn combined(self, op: Binary, other: Self, bits: u8) -> Self {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Self::Exact(op.apply(left, right, bits)),
            (base, Self::Exact(0)) => base,
            (Self::Exact(0), base) if op == Binary::Add => base,
            _ => Self::Aligned(self.zeros().min(other.zeros())),
        }
    }
}

impl Form {
    pub const UNKNOWN: Self = Self::aligned(0);

    pub const fn number(number: u64) -> Self {
        Self { base: Base::Exact(number), pattern: None }
    }

    pub const fn aligned(zeros: u8) -> Self {
        Self { base: Base::Aligned(zeros), pattern: None }
    }

    pub fn as_number(self) -> Option<u64> {
        if let (Base::Exact(number), None) = (self.base, self.pattern) {
            Some(number)
        } else {
            None
        }
    }

    /// Whether the thread alone decides it.
    pub fn is_exact(self) -> bool {
        matches!(self.base, Base::Exact(_))
    }
}

/// The operations on forms, for one launch at one level.
pub(crate) struct Arithmetic {
    launch: Launch,
    level: Level,
    patterns: Patterns,
}

impl Arithmetic {
    pub fn new(launch: Launch, level: Level) -> Self {
        Self { launch, level, patterns: Patterns::new(launch, level) }
    }

    /// Whether it differs between threads even if its base does not.
    pub fn varies(&self, form: Form) -> bool {
        form.pattern.is_some_and(|pattern| self.patterns.varies(pattern))
    }

    pub fn step(&self, form: Form, bits: u8) -> Step {
        match form.pattern.filter(|_| self.varies(form)) {
            None => Step::None,
            Some(pattern) if self.patterns.is_scaled(pattern) => Step::AtRunTime,
            Some(pattern) => self.patterns.step(pattern, bits).map_or(Step::Irregular, Step::Fixed),
        }
    }

    pub fn query(&mut self, query: Query, axis: u64, bits: u8) -> Option<Form> {
        let Launch { sizes, is_full, most_threads, wave_size, is_whole_wave } = self.launch;
        let axis = || (axis < 3).then_some(axis as usize);
        let number = |number: u32| Form::number(wrapped(number.into(), bits));
        match query {
            Query::GroupId => Some(Form { base: Base::Groups(1), pattern: None }),
            Query::GroupSize if !is_full => None,
            Query::GroupSize | Query::EnqueuedSize => Some(number(sizes?[axis()?])),
            Query::WaveSize => wave_size.map(number),
            _ if is_whole_wave || bits < 16 => None,
            Query::Lane => self.exact(Node::Coordinate(LANE), bits),
            _ if self.level == Level::Row && sizes.is_none() && axis()? > 0 => Some(Form::UNKNOWN),
            Query::ThreadId if sizes.is_some() || most_threads.is_some() => {
                self.exact(Node::Coordinate(axis()?), bits)
            }
            Query::ThreadId | Query::GlobalId => {
                self.form(Base::Aligned(0), Node::Coordinate(axis()?), bits)
            }
        }
    }

    pub fn lanes_below(&mut self, first: u32, addend: Form, bits: u8) -> Option<Form> {
        let count = self.exact(Node::LanesBelow { first }, bits)?;
        self.sum(Binary::Add, count, addend, bits).filter(|_| !self.launch.is_whole_wave)
    }

    pub fn binary(&mut self, op: Binary, left: Form, right: Form, bits: u8) -> Option<Form> {
        if let Some((left, right)) = left.as_number().zip(right.as_number()) {
            return Some(Form::number(op.apply(left, right, bits)));
        }
        if matches!(op, Binary::Add | Binary::Sub) {
            return self.sum(op, left, right, bits);
        }
        if let Some((left, right)) = self.both_whole(left, right, bits) {
            return self.exact(Node::Binary(op, bits, left, right), bits);
        }
        let number = right.as_number();
        let amount = number.filter(|&it| it < bits.into()).map(|it| it as u8);
        let divisor = number.filter(|&it| signed(it, bits) > 0);
        match op {
            Binary::Mul => self.product(left, right, bits),
            Binary::Shl => {
                let factor = amount.map_or(Form::UNKNOWN, |it| Form::number(1 << it));
                self.product(left, factor, bits).filter(|_| !self.varies(right))
            }
            Binary::LShr | Binary::AShr => self.shifted(left, amount?, bits),
            Binary::SDiv | Binary::SRem if !self.is_index(left, bits) => None,
            Binary::UDiv | Binary::SDiv => {
                let dropped = divisor?.trailing_zeros() as u8;
                self.agrees_above(left, dropped).then_some(Form::UNKNOWN)
            }
            Binary::URem | Binary::SRem => {
                let mask = divisor.filter(|it| it.is_power_of_two())? - 1;
                self.masked(left, Form::number(mask), bits)
            }
            Binary::And => {
                self.masked(left, right, bits).or_else(|| self.masked(right, left, bits))
            }
            _ if self.fits_below(left, right) || self.fits_below(right, left) => {
                self.sum(Binary::Add, left, right, bits)
            }
            _ => None,
        }
    }

    pub fn compare(&mut self, op: Comparison, left: Form, right: Form, bits: u8) -> Option<Form> {
        if let Some((left, right)) = left.as_number().zip(right.as_number()) {
            return Some(Form::number(op.apply(left, right, bits).into()));
        }
        if let Some((left, right)) = self.both_whole(left, right, bits) {
            return self.exact(Node::Compare(op, bits, left, right), 1);
        }
        // Each is `value < bound` or its opposite, where `x <= 63` has the bound 64.
        let next = |form: Form| Some(Form::number(form.as_number()?.wrapping_add(1)));
        let (value, bound) = match (op, self.varies(left)) {
            (Comparison::Less { .. }, true) => (left, right),
            (Comparison::Less { .. }, false) => (right, next(left)?),
            (Comparison::AtMost { .. }, true) => (left, next(right)?),
            (Comparison::AtMost { .. }, false) => (right, left),
            (Comparison::Equal | Comparison::Unequal, _) => return None,
        };
        let low = self.zeros(bound)?.min(bits - 1);
        self.agrees_above(value, low).then_some(Form::UNKNOWN)
    }

    pub fn resize(&mut self, form: Form, from: u8, to: u8, is_signed: bool) -> Option<Form> {
        let resize = |inner, is_signed| Node::Resize { from, to, is_signed, inner };
        if from == to {
            return Some(form);
        } else if let Some(number) = form.as_number() {
            return Some(Form::number(resized(number, from, to, is_signed)));
        } else if let Some(whole) = self.whole(form, from) {
            // An index such as `x - 1` is below zero only where it is not used.
            let is_offset = self.level == Level::Row && from >= 32;
            return self.exact(resize(whole, is_signed || is_offset), to);
        }
        let zeros = form.base.zeros().min(from - 1);
        let base = if to >= 32 && from >= 32 { form.base } else { Base::Aligned(zeros) };
        let Some(pattern) = form.pattern else { return Some(Form { base, pattern: None }) };
        if self.patterns.is_scaled(pattern) {
            return Some(Form { base, ..form }).filter(|_| to >= 32);
        } else if to < from || self.level == Level::Row && from >= 32 {
            return self.form(base, resize(pattern, true), to);
        } else if !self.agrees_above(form, zeros) {
            return None;
        }
        // No carry leaves the low bits, and what lies above them can join the base.
        if self.patterns.bits(pattern).set >> zeros == 0 {
            return self.form(base, resize(pattern, false), to);
        }
        let low = self.with_number(Binary::And, pattern, (1 << zeros) - 1, from)?;
        let low = self.patterns.make(low)?;
        self.form(Base::Aligned(zeros), resize(low, false), to)
    }

    /// `pointer + index * scale`. Only strides have a use for a pointer's pattern.
    pub fn offset(&mut self, pointer: Form, index: Form, bits: u8, scale: u64) -> Option<Form> {
        if !self.varies(index) {
            return Some(pointer);
        }
        let index = self.resize(index, bits, 64, true)?;
        let bytes = self.binary(Binary::Mul, index, Form::number(scale), 64)?;
        self.sum(Binary::Add, pointer, bytes, 64)
    }

    /// A form that covers both, where all threads get the one or all get the other.
    pub fn join(&mut self, left: Form, right: Form, bits: u8) -> Option<Form> {
        if left == right {
            return Some(left);
        }
        let (left, right) = (self.loosened(left), self.loosened(right));
        let base = Base::Aligned(left.base.zeros().min(right.base.zeros()));
        if left.pattern == right.pattern {
            return Some(Form { base, ..left });
        }
        self.scaled(&[left, right], bits)
    }

    /// The same value, with no more known of its base than how it is aligned.
    pub fn loosened(&self, form: Form) -> Form {
        match self.zeros(form) {
            Some(zeros) => Form::aligned(zeros),
            None => Form { base: Base::Aligned(form.base.zeros()), ..form },
        }
    }

    fn sum(&mut self, op: Binary, left: Form, right: Form, bits: u8) -> Option<Form> {
        let base = left.base.combined(op, right.base, bits);
        let is_scaled = |form: &Form| form.pattern.is_some_and(|it| self.patterns.is_scaled(it));
        if [left, right].iter().any(is_scaled) {
            return self.scaled(&[left, right], bits);
        }
        match (left.pattern, right.pattern) {
            (pattern, None) => Some(self.settled(Form { base, pattern }, bits)),
            (None, pattern) if op == Binary::Add => {
                Some(self.settled(Form { base, pattern }, bits))
            }
            (left, Some(right)) if left == Some(right) && op == Binary::Sub => {
                Some(Form { base, pattern: None })
            }
            (left, Some(right)) => {
                let left = left.or_else(|| self.patterns.make(Node::Number(0)))?;
                self.form(base, Node::Binary(op, bits, left, right), bits)
            }
        }
    }

    fn product(&mut self, left: Form, right: Form, bits: u8) -> Option<Form> {
        let is_factor = self.varies(right) || left.as_number().is_some();
        let (value, factor) = if is_factor { (right, left) } else { (left, right) };
        let zeros = self.zeros(factor)?;
        let Some(factor) = factor.as_number() else {
            return match self.zeros(value) {
                Some(own) => Some(Form::aligned((own + zeros).min(64))),
                None => self.scaled(&[value], bits),
            };
        };
        let threads = self.launch.threads().unwrap_or(0).into();
        let base = match value.base {
            Base::Groups(scale) if (1..=threads).contains(&factor.saturating_mul(scale.into())) => {
                Base::Groups(scale * factor as u32)
            }
            base => Base::Aligned((base.zeros() + zeros).min(64)),
        };
        match value.pattern {
            Some(pattern) if !self.patterns.is_scaled(pattern) => {
                let node = self.with_number(Binary::Mul, pattern, factor, bits)?;
                self.form(base, node, bits)
            }
            pattern => Some(Form { base, pattern }),
        }
    }

    fn shifted(&mut self, form: Form, amount: u8, bits: u8) -> Option<Form> {
        let zeros = form.base.zeros();
        let Some(pattern) = form.pattern.filter(|_| self.varies(form)) else {
            return Some(Form::aligned(self.zeros(form)?.min(bits).saturating_sub(amount)));
        };
        if self.agrees_above(form, amount) {
            return Some(Form::UNKNOWN);
        } else if self.level != Level::Row || zeros < amount {
            return None;
        }
        // This undoes a shift to the left, which is how a narrower index is extended in place.
        if self.patterns.is_scaled(pattern) {
            return Some(Form { base: Base::Aligned(0), ..form });
        }
        let is_exact = self.patterns.bits(pattern).set.trailing_zeros() >= amount.into();
        let node = self.with_number(Binary::AShr, pattern, amount.into(), bits)?;
        self.form(Base::Aligned(zeros - amount), node, bits).filter(|_| is_exact)
    }

    fn masked(&mut self, form: Form, mask: Form, bits: u8) -> Option<Form> {
        let (cleared, zeros) = (self.zeros(mask)?, form.base.zeros());
        let number = mask.as_number();
        if let Some(number) = number.filter(|it| it.unbounded_shr(zeros.into()) == 0) {
            let Some(pattern) = form.pattern else { return Some(Form::number(0)) };
            let node = self.with_number(Binary::And, pattern, number, bits)?;
            return self.exact(node, bits);
        } else if self.agrees_above(form, cleared) {
            return Some(Form::aligned(cleared.max(self.zeros(form).unwrap_or(0))));
        }
        // A run of 30 ones or more only cuts an index down to a narrower type.
        let is_cut = self.level == Level::Row && (number? >> cleared.min(63)).trailing_ones() >= 30;
        let keeps_low = |it| self.patterns.bits(it).set.trailing_zeros() >= cleared.into();
        (is_cut && form.pattern.is_some_and(keeps_low)).then(|| self.loosened(form))
    }

    /// A stride that is known only at run time, if all these forms have a stride.
    fn scaled(&mut self, forms: &[Form], bits: u8) -> Option<Form> {
        let has_stride = |&form: &Form| !matches!(self.step(form, bits), Step::Irregular);
        (self.level == Level::Row && forms.iter().all(has_stride)).then_some(())?;
        Some(Form { base: Base::Aligned(0), pattern: self.patterns.make(Node::Scaled) })
    }

    /// Whether threads that share the base also share all but this many low bits.
    fn agrees_above(&self, form: Form, low: u8) -> bool {
        let room = low.min(form.base.zeros());
        let fits = |pattern| room > 0 && self.patterns.bits(pattern).varying <= room.min(63);
        !self.varies(form) || form.pattern.is_some_and(fits)
    }

    /// How many low bits of the whole value are zero. `None` if its pattern varies.
    fn zeros(&self, form: Form) -> Option<u8> {
        let set = |pattern| self.patterns.bits(pattern).set.trailing_zeros() as u8;
        (!self.varies(form)).then(|| form.pattern.map_or(64, set).min(form.base.zeros()))
    }

    /// Whether `low` only has bits that are zero in `high`.
    fn fits_below(&self, low: Form, high: Form) -> bool {
        let set = |form: Form| form.pattern.map_or(0, |it| self.patterns.bits(it).set);
        let zeros = high.base.zeros();
        let fits = |bits: u64| bits.unbounded_shr(zeros.into()) == 0 && bits & set(high) == 0;
        match low.as_number() {
            _ if zeros == 0 => false,
            Some(number) => fits(number),
            None => low.base == Base::Exact(0) && fits(set(low)),
        }
    }

    /// Whether it is a thread's index in the grid, which is not negative.
    fn is_index(&self, form: Form, bits: u8) -> bool {
        let is_small = |pattern| self.patterns.bits(pattern).set < Launch::MOST_THREADS;
        bits >= 32 && matches!(form.base, Base::Groups(_)) && form.pattern.is_none_or(is_small)
    }

    /// The whole value as a pattern, if it is exact.
    fn whole(&mut self, form: Form, bits: u8) -> Option<Pattern> {
        let Base::Exact(number) = form.base else { return None };
        let node = match form.pattern {
            Some(pattern) if number == 0 => return Some(pattern),
            Some(pattern) => self.with_number(Binary::Add, pattern, number, bits)?,
            None => Node::Number(number),
        };
        self.patterns.make(node)
    }

    fn both_whole(&mut self, left: Form, right: Form, bits: u8) -> Option<(Pattern, Pattern)> {
        (left.is_exact() && right.is_exact()).then_some(())?;
        self.whole(left, bits).zip(self.whole(right, bits))
    }

    fn with_number(&mut self, op: Binary, left: Pattern, right: u64, bits: u8) -> Option<Node> {
        Some(Node::Binary(op, bits, left, self.patterns.make(Node::Number(right))?))
    }

    fn exact(&mut self, node: Node, bits: u8) -> Option<Form> {
        self.form(Base::Exact(0), node, bits)
    }

    fn form(&mut self, base: Base, node: Node, bits: u8) -> Option<Form> {
        let pattern = self.patterns.make(node)?;
        Some(self.settled(Form { base, pattern: Some(pattern) }, bits))
    }

    /// Moves a pattern that does not vary into the base, unless both are known exactly.
    fn settled(&self, form: Form, bits: u8) -> Form {
        let Some(pattern) = form.pattern.filter(|_| !self.varies(form)) else { return form };
        match self.patterns.bits(pattern) {
            known if known.set == known.always_set => {
                let base = form.base.combined(Binary::Add, Base::Exact(known.set), bits);
                Form { base, pattern: None }
            }
            _ if form.is_exact() => form,
            _ => self.loosened(form),
        }
    }
}
