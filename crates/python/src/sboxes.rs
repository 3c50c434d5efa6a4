//! S-boxes: tables and properties.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use algebra::{Field, parallel};
use graph::{Goal, SBoxDef};
use numpy::{PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::analyses::Control;
use crate::graphs::Graph;
use crate::{OrRaise, from_python, to_python};

#[pyclass(frozen)]
pub struct SBox(pub Arc<SBoxDef>);

impl SBox {
    fn plain(table: algebra::Result<algebra::SBox>, name: Option<String>) -> PyResult<Self> {
        Self::checked(table.map(|table| SBoxDef::new(name, table)))
    }

    fn checked(definition: algebra::Result<SBoxDef>) -> PyResult<Self> {
        Ok(Self(Arc::new(definition.or_raise()?)))
    }
}

type Object<'py> = Bound<'py, PyAny>;

#[pyfunction]
pub fn standard_modulus(bits: usize) -> PyResult<u64> {
    Ok(Field::standard(bits).or_raise()?.modulus())
}

/// The distinct profiles, and which one each S-box has: Python objects cost more than the figures.
#[pyfunction]
pub fn profiles<'py>(
    py: Python<'py>,
    sboxes: Vec<Bound<'py, SBox>>,
    threads: usize,
) -> PyResult<Object<'py>> {
    let tables: Vec<&algebra::SBox> = sboxes.iter().map(|sbox| &sbox.get().0.table).collect();
    to_python(py, || {
        let (mut distinct, mut numbers) = (Vec::new(), HashMap::new());
        let number = |profile: algebra::sbox::Profile| {
            *numbers.entry(profile.clone()).or_insert_with(|| {
                distinct.push(profile);
                distinct.len() - 1
            })
        };
        let each: Vec<usize> = parallel::map(tables.len(), threads, |i| tables[i].profile())
            .into_iter()
            .map(number)
            .collect();
        Ok((distinct, each))
    })
}

#[pymethods]
impl SBox {
    /// Without `output_bits`, the output is as wide as the input, or wider if an entry needs it.
    #[new]
    fn new(table: Vec<u16>, output_bits: Option<usize>, name: Option<String>) -> PyResult<Self> {
        let widest = table.iter().fold(table.len().saturating_sub(1), |all, &y| {
            all | usize::from(y)
        });
        let output_bits = output_bits.unwrap_or(widest.max(1).ilog2() as usize + 1);
        Self::plain(algebra::SBox::new(table, output_bits), name)
    }

    #[staticmethod]
    fn from_polynomial(
        py: Python<'_>,
        modulus: u64,
        terms: Vec<(u64, u32)>,
        name: Option<String>,
    ) -> PyResult<Self> {
        Self::plain(
            py.detach(|| algebra::SBox::from_polynomial(Field::new(modulus)?, &terms)),
            name,
        )
    }

    #[staticmethod]
    fn from_graph(graph: &Graph, name: Option<String>) -> PyResult<Self> {
        Self::checked(SBoxDef::from_circuit(
            name,
            graph.graph.circuit().or_raise()?,
        ))
    }

    #[staticmethod]
    fn from_stages(stages: Vec<PyRef<'_, Self>>, name: Option<String>) -> PyResult<Self> {
        let tables = stages.iter().map(|stage| stage.0.table.clone()).collect();
        Self::checked(SBoxDef::from_stages(name, tables))
    }

    fn with_inverse(&self, graph: &Graph) -> PyResult<Self> {
        Self::checked(SBoxDef::clone(&self.0).with_inverse(graph.graph.circuit().or_raise()?))
    }

    fn stages(&self) -> Vec<Self> {
        let plain = |table: &algebra::SBox| Self(Arc::new(SBoxDef::new(None, table.clone())));
        self.0.stages.iter().map(plain).collect()
    }

    /// The netlist that the generators use.
    fn gates<'py>(&self, py: Python<'py>, fewest_nonlinear: bool) -> PyResult<Object<'py>> {
        let goal = if fewest_nonlinear {
            Goal::Nonlinear
        } else {
            Goal::Gates
        };
        to_python(py, || Ok(circuit::Netlist::from(&self.0.gates(goal))))
    }

    fn renamed(&self, name: String) -> Self {
        Self(Arc::new(SBoxDef {
            name: Some(name),
            ..SBoxDef::clone(&self.0)
        }))
    }

    fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    fn shape(&self) -> (usize, usize) {
        (self.0.table.input_bits(), self.0.table.output_bits())
    }

    fn table(&self) -> Vec<u16> {
        self.0.table.table().to_vec()
    }

    fn gate_counts(&self) -> Option<(usize, usize)> {
        self.0.circuit.as_ref().map(circuit::Circuit::gate_counts)
    }

    fn is_permutation(&self) -> bool {
        self.0.table.is_permutation()
    }

    fn inverse(&self, name: Option<String>) -> PyResult<Self> {
        Self::checked(self.0.inverse(name))
    }

    fn after(&self, inner: &Self, name: Option<String>) -> PyResult<Self> {
        Self::plain(self.0.table.after(&inner.0.table), name)
    }

    fn entries<'py>(
        &self,
        py: Python<'py>,
        kind: &Object<'py>,
    ) -> PyResult<Bound<'py, PyArray2<i32>>> {
        let kind = from_python(kind)?;
        // NumPy asks for huge pages, which halves the time of a large table.
        let array = PyArray2::zeros(py, self.0.table.shape(kind).or_raise()?, false);
        let mut view = array.readwrite();
        let entries = view.as_slice_mut()?;
        py.detach(|| self.0.table.write(kind, entries));
        Ok(array)
    }

    fn spectrum(&self, py: Python<'_>, kind: &Object<'_>) -> PyResult<BTreeMap<i32, u64>> {
        let kind = from_python(kind)?;
        py.detach(|| self.0.table.spectrum(kind)).or_raise()
    }

    fn differential_figures(&self, py: Python<'_>) -> (u32, u32) {
        py.detach(|| self.0.table.differential_figures())
    }

    fn linear_figures(&self, py: Python<'_>) -> (u32, u32) {
        py.detach(|| self.0.table.linear_figures())
    }

    fn boomerang_uniformity(&self, py: Python<'_>) -> PyResult<Option<u32>> {
        self.0.table.inverse().or_raise()?;
        Ok(py.detach(|| self.0.table.boomerang_uniformity()))
    }

    fn degrees(&self) -> (u32, u32) {
        self.0.table.degrees()
    }

    fn anf(&self) -> Vec<u16> {
        self.0.table.anf()
    }

    fn fixed_points(&self) -> Vec<usize> {
        self.0.table.fixed_points().collect()
    }

    fn is_involution(&self) -> bool {
        self.0.table.is_involution()
    }

    fn is_shift_invariant(&self) -> bool {
        self.0.table.is_shift_invariant()
    }

    fn cycles(&self) -> PyResult<Vec<Vec<u16>>> {
        self.0.table.cycles().or_raise()
    }

    fn polynomial(&self, py: Python<'_>, modulus: u64) -> PyResult<Vec<u16>> {
        py.detach(|| self.0.table.polynomial(Field::new(modulus)?))
            .or_raise()
    }

    fn avalanche<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        to_python(py, || Ok(self.0.table.avalanche()))
    }

    fn linear_structure_count(&self, py: Python<'_>) -> u64 {
        py.detach(|| self.0.table.linear_structure_count())
    }

    fn linear_structures(&self, py: Python<'_>) -> PyResult<Vec<(u16, u16, u16)>> {
        py.detach(|| self.0.table.linear_structures()).or_raise()
    }

    fn quadratic_relations(&self, py: Python<'_>) -> usize {
        py.detach(|| self.0.table.quadratic_relations())
    }

    fn invariants(&self, py: Python<'_>, degree: u32) -> PyResult<Vec<Vec<u16>>> {
        py.detach(|| self.0.table.invariants(degree)).or_raise()
    }

    fn invariant_subspace_transitions<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        to_python(py, || self.0.table.invariant_subspace_transitions())
    }

    fn equivalence<'py>(
        &self,
        py: Python<'py>,
        other: &Self,
        kind: &Object<'py>,
        control: &Control,
    ) -> PyResult<Object<'py>> {
        let kind = from_python(kind)?;
        to_python(py, || {
            self.0.table.equivalence(&other.0.table, kind, &control.0)
        })
    }

    fn representative(
        &self,
        py: Python<'_>,
        kind: &Object<'_>,
        control: &Control,
    ) -> PyResult<Self> {
        let kind = from_python(kind)?;
        Self::plain(
            py.detach(|| self.0.table.representative(kind, &control.0)),
            None,
        )
    }

    fn model<'py>(
        &self,
        py: Python<'py>,
        kind: &Object<'py>,
        weighted: bool,
        form: &Object<'py>,
        control: &Control,
    ) -> PyResult<Object<'py>> {
        let (kind, form) = (from_python(kind)?, from_python(form)?);
        to_python(py, || {
            self.0.table.model_within(kind, weighted, form, &control.0)
        })
    }
}
