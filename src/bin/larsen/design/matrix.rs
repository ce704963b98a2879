//! The numbers of a fit or a prediction, column by column.

use larsen::nalgebra::DMatrixView;
use memmap2::MmapMut;

use crate::failure::{Failure, Result};

/// On huge pages where there are any: faulting in ordinary ones takes longer than filling them.
pub struct Matrix {
    map: MmapMut,
    rows: usize,
    columns: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let refused = |error| {
            Failure::Data(format!("there is no memory for {rows} × {columns} numbers: {error}"))
        };
        let map = MmapMut::map_anon(8 * (rows * columns).max(1)).map_err(refused)?;
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { map, rows, columns })
    }

    pub fn columns_mut(&mut self) -> std::slice::ChunksMut<'_, f64> {
        bytemuck::cast_slice_mut(&mut self.map)[..self.rows * self.columns]
            .chunks_mut(self.rows.max(1))
    }

    pub fn view(&self) -> DMatrixView<'_, f64> {
        DMatrixView::from_slice(bytemuck::cast_slice(&self.map), self.rows, self.columns)
    }
}
