//! What a design is, apart from its names and source lines.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use crate::ir::{Body, Graph, Op};

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// Each operation is written out once, and then by its number.
    numbers: HashMap<Op, usize>,
}

impl Hasher for Writer {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    fn finish(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl Writer {
    fn op(&mut self, op: &Op) {
        let next = self.numbers.len();
        let number = *self.numbers.entry(op.clone()).or_insert(next);
        number.hash(self);
        if number < next {
            return;
        }
        discriminant(op).hash(self);
        match op {
            Op::Not | Op::Xor | Op::And | Op::Or => {}
            Op::Add(width) | Op::Sub(width) => width.hash(self),
            Op::SBox(sbox) => (&sbox.table, &sbox.circuit).hash(self),
            Op::Linear(matrix) => matrix.0.hash(self),
            Op::Call(body) => self.body(body),
        }
    }

    fn body(&mut self, body: &Body) {
        let widths: Vec<usize> = body.params.iter().map(|port| port.width).collect();
        (body.role, widths, &body.outputs, body.nodes.len()).hash(self);
        for node in &body.nodes {
            self.op(&node.op);
            node.inputs.hash(self);
        }
    }
}

impl Graph {
    /// Bytes that are equal for two graphs only if they have the same nodes, wires and rounds. They
    /// may change from one build to the next.
    pub fn content(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.body(&self.body);
        writer.bytes
    }
}
