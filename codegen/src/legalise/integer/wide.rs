//! Integers of several words: addition, multiplication, shifts and comparisons.

use dag_core::Key;
use dag_core::attrs::Flags;
use dag_core::op::Op;
use dag_core::ty::low_mask;
use llvm_reader as ir;
use smallvec::smallvec;

use crate::legalise::value::{Part, Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

/// The code for a product grows with the square of its width, so one instruction may multiply only so many words.
const MOST_WORD_PRODUCTS: usize = 1 << 17;

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(super) fn wide_op(&mut self, op: Op, flags: Flags, a: &Val, b: &Val) -> Val {
        let parts = match op {
            Op::Add => self.add_words([Op::AddParts, Op::AddCarry], &a.parts, &b.parts),
            Op::Sub => self.add_words([Op::SubParts, Op::SubBorrow], &a.parts, &b.parts),
            Op::Mul => match self.runtime_integer(a.ty).filter(|_| self.multiplies_by_call(a, b)) {
                Some(whole) => return self.call_on_integers(op, [a, b], whole, Upper::Any),
                None => self.multiply_words(&a.parts, &b.parts),
            },
            Op::Shl | Op::Srl | Op::Sra => return self.wide_shift(op, a, b),
            _ => return self.wide_divide(op, flags, a, b),
        };
        Val::new(a.ty, parts, Upper::Any)
    }

    fn add_words(&mut self, [on_pairs, with_carry]: [Op; 2], a: &[Part], b: &[Part]) -> Parts {
        if let (&[a_low, a_high], &[b_low, b_high]) = (a, b) {
            return Parts::from_slice(&self.graph.pair(on_pairs, &[a_low, a_high, b_low, b_high]));
        }
        let mut carry = self.constant(self.boolean, 0);
        let mut sum = Parts::new();
        for (&a, &b) in a.iter().zip(b) {
            let word;
            [word, carry] = self.graph.pair(with_carry, &[a, b, carry]);
            sum.push(word);
        }
        sum
    }

    fn is_zero(&self, part: Part) -> bool {
        self.constant_of(part) == Some(0)
    }

    /// Whether an instruction multiplies words. Otherwise each product is a call.
    pub(super) fn has_multiplier(&self) -> bool {
        [Op::Mul, Op::UMulLoHi, Op::SMulLoHi].into_iter().any(|op| self.has_instruction(op))
    }

    fn has_instruction(&self, op: Op) -> bool {
        self.target.covers(Key::new(op, self.word), self.mode)
    }

    /// One call is shorter than the ten products of four words, or than a call for each product.
    fn multiplies_by_call(&self, a: &Val, b: &Val) -> bool {
        // Where words are pairs, a product of two is itself made of several.
        let is_piecemeal = self.description.is_paired(self.word) && !self.has_instruction(Op::UMulLoHi);
        (a.parts.len() > 2 || !self.has_multiplier() || is_piecemeal)
            && !(self.is_constant(a) && self.is_constant(b))
    }

    /// The two words of a product of words.
    fn word_product(&mut self, x: Part, y: Part) -> [Part; 2] {
        let (pair, zero) = (ir::Type::int(2 * self.word.bits()), self.constant(self.word, 0));
        let [a, b] = [x, y].map(|word| Val::new(pair, smallvec![word, zero], Upper::Any));
        if !self.multiplies_by_call(&a, &b) {
            return self.graph.pair(Op::UMulLoHi, &[x, y]);
        }
        let product = self.apply(Op::Mul, &a, &b);
        [product.parts[0], product.parts[1]]
    }

    fn multiply_words(&mut self, a: &[Part], b: &[Part]) -> Parts {
        if let (&[a_low, a_high], &[b_low, b_high]) = (a, b)
            && !(self.is_zero(a_high) && self.is_zero(b_high))
            && self.fill_above(a_low, Upper::Sign) == a_high
            && self.fill_above(b_low, Upper::Sign) == b_high
        {
            return Parts::from_slice(&self.graph.pair(Op::SMulLoHi, &[a_low, b_low]));
        }
        let zero = self.constant(self.word, 0);
        let mut product: Parts = smallvec![zero; a.len()];
        let top = a.len() - 1;
        let rows = a.iter().filter(|&&word| !self.is_zero(word)).count();
        self.word_products += rows * b.iter().filter(|&&word| !self.is_zero(word)).count();
        if self.word_products > MOST_WORD_PRODUCTS {
            self.fail(format_args!("this is over the limit of {MOST_WORD_PRODUCTS} products of words"));
            return product;
        }
        for (row, &x) in a.iter().enumerate() {
            if self.is_zero(x) {
                continue;
            }
            let mut carry = zero;
            for (sum, &y) in product[row..top].iter_mut().zip(b) {
                let [mut low, mut high] = if self.is_zero(y) { [zero; 2] } else { self.word_product(x, y) };
                for addend in [*sum, carry] {
                    if !self.is_zero(addend) {
                        [low, high] = self.graph.pair(Op::AddParts, &[low, high, addend, zero]);
                    }
                }
                (*sum, carry) = (low, high);
            }
            let last = self.op(Op::Mul, x, b[top - row]);
            let last = self.op(Op::Add, last, carry);
            product[top] = self.op(Op::Add, product[top], last);
        }
        product
    }

    fn wide_shift(&mut self, op: Op, value: &Val, whole_amount: &Val) -> Val {
        let (upper, on_pairs) = match op {
            Op::Shl => (Upper::Any, Op::ShlParts),
            Op::Srl => (Upper::Zero, Op::SrlParts),
            _ => (Upper::Sign, Op::SraParts),
        };
        // An amount that needs more than its lowest word gives poison.
        let amount = whole_amount.part();
        let constant = self.constant_of(amount);
        // A processor with words this small is short of memory, and its shifts in line are long.
        let saves_bytes =
            self.word.bits() < 32 || self.mode.is_small() && self.description.capabilities.has_conventions;
        let is_long = saves_bytes && !(value.parts.len() == 2 && self.has_instruction(on_pairs));
        if let Some(whole) = self.runtime_integer(value.ty).filter(|_| is_long && constant.is_none()) {
            return self.call_shift(op, value, whole_amount, whole, upper);
        }
        let mut words = self.extended(value, upper).parts;
        // A core that shifts two small words through its carry does so more briefly than word by word.
        let is_joint = |amount: u128| {
            !is_long
                && self.word.bits() < 32
                && amount < self.word.bits().into()
                && words.iter().all(|&word| self.constant_of(word).is_none())
        };
        if let (&[low, high], true) = (&words[..], constant.is_none_or(is_joint)) {
            let [low, high] = self.graph.pair(on_pairs, &[low, high, amount]);
            return Val::new(value.ty, smallvec![low, high], upper);
        }
        // With the words reversed, a left shift too moves them towards index 0.
        let fill = self.fill_above(words[words.len() - 1], upper);
        if op == Op::Shl {
            words.reverse();
        }
        match constant {
            Some(amount) => self.slide_by_constant(op, &mut words, fill, amount),
            None => self.slide(op, &mut words, fill, amount),
        }
        if op == Op::Shl {
            words.reverse();
        }
        Val::new(value.ty, words, upper)
    }

    fn slide_by_constant(&mut self, op: Op, words: &mut [Part], fill: Part, amount: u128) {
        let width = u128::from(self.word.bits());
        let (skip, bits) = ((amount / width).min(words.len() as u128) as usize, (amount % width) as i128);
        let (along, back) = if op == Op::Shl { (Op::Shl, Op::Srl) } else { (Op::Srl, Op::Shl) };
        for index in 0..words.len() {
            words[index] = match words.get(index + skip..).unwrap_or_default() {
                [] => fill,
                &[word, ..] if bits == 0 => word,
                &[last] => self.op_imm(op, last, bits),
                &[word, next, ..] => {
                    let own = self.op_imm(along, word, bits);
                    let borrowed = self.op_imm(back, next, width as i128 - bits);
                    self.flagged(Op::Or, self.word, &[own, borrowed], Flags::DISJOINT)
                }
            };
        }
    }

    /// Moves whole words by each power of two in turn, then the bits within them.
    fn slide(&mut self, op: Op, words: &mut [Part], fill: Part, amount: Part) {
        let count = words.len();
        for step in (0..).map(|power| 1 << power).take_while(|&step| step < count) {
            let bit = self.op_imm(Op::And, amount, step as i128 * i128::from(self.word.bits()));
            let moves = self.op_imm(Op::Ne, bit, 0);
            for index in 0..count {
                words[index] = self.choose(moves, *words.get(index + step).unwrap_or(&fill), words[index]);
            }
        }
        for index in 0..count {
            let (word, next) = (words[index], *words.get(index + 1).unwrap_or(&fill));
            words[index] = match op {
                Op::Shl => self.node(Op::Fshl, self.word, &[word, next, amount]),
                _ => self.node(Op::Fshr, self.word, &[next, word, amount]),
            };
        }
    }

    /// Compares integers of one or more whole words.
    pub(crate) fn compare_words(&mut self, op: Op, a: &[Part], b: &[Part]) -> Part {
        let top = a.len() - 1;
        if top == 0 {
            return self.op(op, a[0], b[0]);
        }
        if matches!(op, Op::Eq | Op::Ne) {
            let mut differences = self.constant(self.word, 0);
            for (&a, &b) in a.iter().zip(b) {
                let difference = self.op(Op::Xor, a, b);
                differences = self.op(Op::Or, differences, difference);
            }
            return self.op_imm(op, differences, 0);
        }
        let (unsigned, neutral) = match op {
            Op::Slt | Op::Ult => (Op::Ult, 0),
            Op::Sge | Op::Uge => (Op::Uge, 0),
            Op::Sle | Op::Ule => (Op::Ule, low_mask(self.word.bits())),
            _ => (Op::Ugt, low_mask(self.word.bits())),
        };
        // Low words of a constant that can't tip the balance are left out, as in a test of the sign.
        let first = (0..top).find(|&index| self.constant_of(b[index]) != Some(neutral)).unwrap_or(top);
        let op_at = |index| if index == top { op } else { unsigned };
        let mut result = self.op(op_at(first), a[first], b[first]);
        for index in first + 1..=top {
            let tied = self.op(Op::Eq, a[index], b[index]);
            let decided = self.op(op_at(index), a[index], b[index]);
            result = self.choose(tied, result, decided);
        }
        result
    }
}
