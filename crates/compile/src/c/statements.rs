//! The C of each operation.

use super::{Pointer, Printer};
use crate::ir::{Access, Op, Order, Stmt, Value, ones};

impl Printer<'_> {
    /// The place of an access as an expression, if it is one element, and else its helper's name.
    fn place(&mut self, pointer: Value, at: Access, store: bool) -> Result<String, String> {
        let (pointer, n) = (self.pointers[&pointer].clone(), at.bytes);
        let index = pointer.index(at.offset);
        let words = self.word_arrays.contains(&pointer.0.as_str());
        match pointer.1 {
            _ if n == 1 => return Ok(format!("{}[{index}]", pointer.0)),
            None if words => {
                return Ok(format!(
                    "{}[{}]",
                    pointer.0,
                    (pointer.2 + i64::from(at.offset)) / i64::from(n)
                ));
            }
            Some(_) if words => return Ok(format!("{}[({index}) / {n}]", pointer.0)),
            _ => {}
        }
        let big = at.order == Order::Big;
        let name = format!(
            "{}_{}{}",
            if store { "store" } else { "load" },
            if big { "be" } else { "le" },
            8 * n
        );
        let shift = |i: u32| 8 * if big { n - 1 - i } else { i };
        if store {
            let lines: Vec<String> = (0..n)
                .map(|i| format!("p[{i}] = (uint8_t)(x >> {});", shift(i)))
                .collect();
            self.helper(
                &format!("void {name}(uint8_t *p, word x)"),
                &lines.join("\n    "),
            );
        } else {
            let terms: Vec<String> = (0..n)
                .map(|i| format!("(word)p[{i}] << {}", shift(i)))
                .collect();
            let body = format!("return (word)({});", terms.join("\n        | "));
            self.helper(&format!("word {name}(const uint8_t *p)"), &body);
        }
        Err(format!("{name}(&{}[{index}]", pointer.0))
    }

    fn load(&mut self, pointer: Value, at: Access, out: Value) {
        self.reads_memory |= self.pointers[&pointer].0 == "memory";
        let text = self
            .place(pointer, at, false)
            .unwrap_or_else(|call| call + ")");
        let widened = at.bytes == 1 && self.program.word > 8;
        self.define(
            out,
            if widened {
                format!("(word){text}")
            } else {
                text
            },
            false,
        );
    }

    fn point(&mut self, pointer: Value, array: String, at: u32) {
        self.pointers
            .insert(pointer, Pointer(array, None, at.into()));
    }

    fn moved(&mut self, from: Value, by: i64, to: Value) {
        let mut pointer = self.pointers[&from].clone();
        pointer.2 += by;
        self.pointers.insert(to, pointer);
    }

    fn sum(&mut self, stmt: &Stmt, sign: char) {
        let (w, count) = (self.program.word as usize, stmt.outs.len());
        let wide = if w * count <= 32 {
            "uint32_t"
        } else {
            "uint64_t"
        };
        let mut number = |words: &[Value]| {
            let terms = words
                .iter()
                .enumerate()
                .map(|(i, &x)| format!("({wide}){} << {}", self.operand(x), w * i));
            terms.collect::<Vec<_>>().join(" | ")
        };
        let (a, b, name) = (
            number(&stmt.ins[..count]),
            number(&stmt.ins[count..]),
            self.fresh("sum"),
        );
        self.line(&format!("const {wide} {name} = ({a})"));
        self.line(&format!("    {sign} ({b});"));
        for (i, &out) in stmt.outs.iter().enumerate() {
            self.define(out, format!("(word)({name} >> {})", w * i), false);
        }
    }

    pub(super) fn statement(&mut self, stmt: &Stmt) {
        let (x, y, w) = (&stmt.ins, &stmt.outs, self.program.word);
        let (text, compound) = match stmt.op {
            Op::Const(c) => {
                let cast = if w < 32 { "" } else { "(word)" };
                self.words
                    .insert(y[0], (format!("{cast}{}", self.number(c)), false));
                return;
            }
            Op::Add | Op::Sub if y.len() > 1 => {
                return self.sum(stmt, if stmt.op == Op::Add { '+' } else { '-' });
            }
            Op::Add | Op::Sub => {
                let sign = if stmt.op == Op::Add { '+' } else { '-' };
                (
                    format!(
                        "(word)({} {sign} {})",
                        self.operand(x[0]),
                        self.operand(x[1])
                    ),
                    false,
                )
            }
            Op::Xor => (
                format!("{} ^ {}", self.operand(x[0]), self.operand(x[1])),
                true,
            ),
            Op::And => (
                format!("{} & {}", self.operand(x[0]), self.operand(x[1])),
                true,
            ),
            Op::Or => (
                format!("{} | {}", self.operand(x[0]), self.operand(x[1])),
                true,
            ),
            Op::XorConst(c) if c == ones(w) => (format!("(word)~{}", self.operand(x[0])), false),
            Op::XorConst(c) => (format!("{} ^ {}", self.operand(x[0]), self.number(c)), true),
            Op::AndConst(c) => (format!("{} & {}", self.operand(x[0]), self.number(c)), true),
            Op::Shl(n) if w < 32 => (
                format!("(word)((unsigned){} << {n})", self.operand(x[0])),
                false,
            ),
            Op::Shl(n) => (format!("{} << {n}", self.operand(x[0])), true),
            Op::Shr(n) => (format!("{} >> {n}", self.operand(x[0])), true),
            Op::Rotl(n) => {
                let x0 = if w < 32 { "(unsigned)x" } else { "x" };
                self.helper(
                    "word rotl(word x, unsigned n)",
                    &format!("return (word)({x0} << n | {x0} >> ({w} - n));"),
                );
                (format!("rotl({}, {n})", self.argument(x[0])), false)
            }
            Op::Load(at) => return self.load(x[0], at, y[0]),
            Op::Fetch(bytes) => {
                self.load(
                    x[0],
                    Access {
                        offset: 0,
                        bytes,
                        order: Order::Little,
                        stride: 0,
                    },
                    y[0],
                );
                return self.moved(x[0], bytes.into(), y[1]);
            }
            Op::Store(at) => {
                let value = self.argument(x[1]);
                self.settle();
                let cast = if at.bytes == 1 && w > 8 {
                    format!("(uint8_t)({value})")
                } else {
                    value.clone()
                };
                let line = self.place(x[0], at, true).map_or_else(
                    |call| format!("{call}, {value});"),
                    |place| format!("{place} = {cast};"),
                );
                return self.line(&line);
            }
            Op::Offset(by) => return self.moved(x[0], by.into(), y[0]),
            Op::Seek { by, len, .. } => {
                let (name, base) = (self.fresh("at"), self.pointers[&x[1]].2);
                let mut within = self.pointers[&x[0]].clone();
                within.2 -= base;
                self.line(&format!(
                    "const size_t {name} = ({}) % {len};",
                    within.index(by)
                ));
                self.pointers
                    .insert(y[0], Pointer(within.0, Some(name), base));
                return;
            }
            Op::Local(offset) => return self.point(y[0], "memory".into(), offset),
            Op::Table(n) => return self.point(y[0], format!("{}_constants_{n}", self.name), 0),
            Op::Random { offset, bytes } => {
                self.settle();
                return self.line(&format!("{}(&memory[{offset}], {bytes});", self.random));
            }
            Op::Call(number) => {
                let mut arguments: Vec<String> =
                    x.iter().map(|&value| self.argument(value)).collect();
                self.settle();
                let names: Vec<String> = y.iter().map(|_| self.fresh("t")).collect();
                if !names.is_empty() {
                    self.line(&format!("word {};", names.join(", ")));
                }
                arguments.extend(names.iter().map(|name| format!("&{name}")));
                self.words.extend(
                    y.iter()
                        .copied()
                        .zip(names.into_iter().map(|name| (name, false))),
                );
                return self.line(&format!(
                    "{}({});",
                    self.function(number),
                    arguments.join(", ")
                ));
            }
            op => unreachable!("{op:?} is for AVR, or is gone after masking"),
        };
        self.define(y[0], text, compound);
    }
}
