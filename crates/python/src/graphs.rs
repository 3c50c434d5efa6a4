//! A traced graph: running it, and what follows from it.

use std::sync::{Arc, OnceLock};

use graph::{Body, ByteOrder, Census, Layer, Node, Op, Port, Shared, Sliced, Wire};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::Serialize;

use crate::data::{Data, fill};
use crate::sboxes::SBox;
use crate::{OrRaise, to_python};

/// Up to this many blocks, compiling for a batch costs more than it saves.
const FEW_BLOCKS: usize = 2;

#[pyclass(frozen)]
pub struct Graph {
    pub graph: graph::Graph,
    /// `None` if the graph is too large to compile.
    sliced: OnceLock<Option<Sliced>>,
}

impl From<graph::Graph> for Graph {
    fn from(graph: graph::Graph) -> Self {
        Self {
            graph,
            sliced: OnceLock::new(),
        }
    }
}

pub fn order(big_endian: bool) -> ByteOrder {
    if big_endian {
        ByteOrder::Big
    } else {
        ByteOrder::Little
    }
}

/// Its kind, its name, the inputs and outputs of a lane, and all wires read.
type Operation = (&'static str, Option<String>, (usize, usize), Vec<Wire>);
type Counts = (Vec<(SBox, usize)>, usize, usize);
type Step = (String, usize, Option<usize>, Vec<(usize, Vec<u8>)>);

/// A body as plain data, to draw.
#[derive(Serialize)]
struct Outline {
    name: String,
    params: Vec<(String, usize)>,
    nodes: Vec<Operation>,
    outputs: Vec<Wire>,
    results: Vec<usize>,
}

impl Outline {
    fn of(body: &Body) -> Self {
        let node = |node: &Node| {
            let (kind, name) = match &node.op {
                Op::Not => ("not", None),
                Op::Xor => ("xor", None),
                Op::And => ("and", None),
                Op::Or => ("or", None),
                Op::Add(_) => ("add", None),
                Op::Sub(_) => ("sub", None),
                Op::SBox(sbox) => ("sbox", sbox.name.clone()),
                Op::Linear(_) => ("linear", None),
                Op::Call(callee) => ("step", Some(callee.name.clone())),
            };
            (kind, name, node.op.shape(), node.inputs.clone())
        };
        let param = |port: &Port| (port.name.clone(), port.width);
        Self {
            name: body.name.clone(),
            params: body.params.iter().map(param).collect(),
            nodes: body.nodes.iter().map(node).collect(),
            outputs: body.outputs.clone(),
            results: body.results.clone(),
        }
    }
}

impl Graph {
    /// Runs whole blocks under the bits of key and tweak.
    pub fn apply(
        &self,
        order: ByteOrder,
        key: &[bool],
        input: &[u8],
        output: &mut [u8],
    ) -> PyResult<()> {
        let batch = input.len() > FEW_BLOCKS * self.graph.block_bits().div_ceil(8);
        let sliced = batch.then(|| {
            self.sliced
                .get_or_init(|| Sliced::new(&self.graph).ok())
                .as_ref()
        });
        self.graph
            .run_blocks(sliced.flatten(), order, key, input, output)
            .or_raise()
    }

    pub fn key_bits(&self, order: ByteOrder, key: &[u8], tweak: &[u8]) -> PyResult<Vec<bool>> {
        let key = order.bits(key, self.graph.key_bits(), "key").or_raise()?;
        Ok([
            key,
            order
                .bits(tweak, self.graph.tweak_bits(), "tweak")
                .or_raise()?,
        ]
        .concat())
    }
}

#[pymethods]
impl Graph {
    fn run<'py>(
        &self,
        py: Python<'py>,
        big_endian: bool,
        key: &[u8],
        tweak: &[u8],
        blocks: Data<'py>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (order, input) = (order(big_endian), blocks.slice()?);
        let key = self.key_bits(order, key, tweak)?;
        fill(py, input.len(), |output| {
            self.apply(order, &key, input, output)
        })
    }

    /// Each step's name, depth and round, and the width and little-endian bytes of each result.
    fn trace(
        &self,
        big_endian: bool,
        key: &[u8],
        tweak: &[u8],
        block: &[u8],
    ) -> PyResult<Vec<Step>> {
        let order = order(big_endian);
        let block = order
            .bits(block, self.graph.block_bits(), "block")
            .or_raise()?;
        let steps = self
            .graph
            .trace(&[block, self.key_bits(order, key, tweak)?].concat());
        let value = |bits: &Vec<bool>| (bits.len(), ByteOrder::Little.bytes(bits));
        Ok(steps
            .into_iter()
            .map(|step| {
                (
                    step.name,
                    step.depth,
                    step.round,
                    step.values.iter().map(value).collect(),
                )
            })
            .collect())
    }

    fn inverse(&self, py: Python<'_>) -> PyResult<Graph> {
        Ok(py.detach(|| self.graph.inverse()).or_raise()?.into())
    }

    fn window(&self, first: usize, last: usize) -> PyResult<Graph> {
        Ok(self.graph.window(first, last).or_raise()?.into())
    }

    fn marked_rounds(&self) -> usize {
        self.graph.marked_rounds()
    }

    /// S-boxes, nonlinear gates and additions: of the data path, and of the key schedule.
    fn census(&self) -> [Counts; 2] {
        let (data, schedule) = self.graph.census();
        [data, schedule].map(
            |Census {
                 sboxes,
                 nonlinear_gates,
                 additions,
                 ..
             }| {
                (
                    sboxes
                        .into_iter()
                        .map(|(sbox, count)| (SBox(Arc::clone(&sbox.0)), count))
                        .collect(),
                    nonlinear_gates,
                    additions,
                )
            },
        )
    }

    fn content<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.graph.content())
    }

    /// The usual round, with its steps written out or not.
    fn outline<'py>(&self, py: Python<'py>, inline: bool) -> PyResult<Bound<'py, PyAny>> {
        let outline = |body: Shared<Body>| Outline::of(&body.inlined(&|_| inline));
        to_python(py, || Ok(self.graph.usual_round().map(outline)))
    }

    /// The widths of the first two layers' S-boxes, and for each input bit of the second, the output
    /// bits of the first whose sum it is.
    fn spn_wiring(&self, py: Python<'_>) -> PyResult<Option<[Vec<Vec<usize>>; 2]>> {
        let spn = py.detach(|| self.graph.spn()).or_raise()?;
        let widths = |layer: &Layer| layer.cells.iter().map(|cell| cell.input_bits()).collect();
        Ok(spn.layers.get(1).map(|second| {
            let rows = second.entry.rows().iter().map(|row| row.ones().collect());
            [spn.layers[..2].iter().map(widths).collect(), rows.collect()]
        }))
    }

    /// For each S-box layer, its number of S-boxes and whether only wiring leads to it.
    fn spn_layers(&self, py: Python<'_>) -> PyResult<Vec<(usize, bool)>> {
        let spn = py.detach(|| self.graph.spn()).or_raise()?;
        Ok(spn
            .layers
            .iter()
            .map(|layer| (layer.cells.len(), layer.entry.is_permutation()))
            .collect())
    }
}
