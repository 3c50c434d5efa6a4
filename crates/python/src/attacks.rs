//! The analyses beyond trails.

use analysis::structural::{equations, invariants, keys, similarity};
use analysis::{boomerang, degree, hardness, impossible, integral, margin, saturation};
use pyo3::prelude::*;

use crate::analyses::Control;
use crate::graphs::Graph;
use crate::{from_python, to_python};

/// Binds functions of a graph, a query in plain Python data, and a `Control`.
macro_rules! analyses {
    ($($name:ident: $work:expr;)+) => {
        $(
            #[pyfunction]
            fn $name<'py>(graph: &Graph, query: &Bound<'py, PyAny>, control: &Control) -> PyResult<Bound<'py, PyAny>> {
                let (py, query) = (query.py(), from_python(query)?);
                to_python(py, || ($work)(&graph.graph, query, &control.0))
            }
        )+

        pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($name, module)?)?;)+
            Ok(())
        }
    };
}

analyses! {
    impossible_pairs: |graph, query, control| impossible::search(graph, &query, control);
    integrals: |graph, query, control| integral::search(graph, &query, control);
    degree_bounds: |graph, (), control| degree::bounds(graph, control);
    boomerangs: |graph, query, control| boomerang::search(graph, &query, control);
    find_invariants: invariants::search;
    self_similarity: similarity::search;
    key_diffusion: keys::diffusion;
    equation_systems: |graph, (), _| Ok(equations::systems(graph));
    saturate: |graph, query, control| saturation::run(graph, &query, control);
    recover_secret: |graph, query, control| hardness::attempt(graph, &query, control);
    key_recoveries: |graph, (found, threads): (Vec<_>, usize), control| margin::attacks(graph, &found, threads, control);
}
