//! A uniform grid of slots, in which only those that change cell are moved.

use nextthink::prelude::Vec3;

use super::bodies::Bodies;

const CELL: f32 = 32.0;

pub struct Grid {
    width: usize,
    cells: Vec<Vec<u32>>,
    cell_by_slot: Vec<Option<u32>>,
}

impl Grid {
    pub fn new(side: f32) -> Self {
        let width = (side / CELL) as usize + 1;
        Self { width, cells: vec![Vec::new(); width * width], cell_by_slot: Vec::new() }
    }

    pub fn update(&mut self, bodies: &Bodies) {
        self.cell_by_slot.resize(bodies.by_slot.len(), None);
        for (slot, body) in (0..).zip(&bodies.by_slot) {
            let now =
                body.map(|it| self.line(it.position.y) * self.width + self.line(it.position.x));
            let now = now.map(|cell| cell as u32);
            let before = std::mem::replace(&mut self.cell_by_slot[slot as usize], now);
            if now == before {
                continue;
            }
            if let Some(cell) = before {
                let slots = &mut self.cells[cell as usize];
                let index = slots.iter().position(|&it| it == slot);
                slots.swap_remove(index.expect("a slot is listed in its cell"));
            }
            if let Some(cell) = now {
                self.cells[cell as usize].push(slot);
            }
        }
    }

    /// The slots in the cells that a square around `centre` touches.
    pub fn near(&self, centre: Vec3, reach: f32) -> impl Iterator<Item = usize> {
        let span = |at: f32| self.line(at - reach)..=self.line(at + reach);
        let columns = span(centre.x);
        let cells =
            span(centre.y).flat_map(move |row| &self.cells[row * self.width..][columns.clone()]);
        cells.flatten().map(|&slot| slot as usize)
    }

    fn line(&self, at: f32) -> usize {
        ((at / CELL) as usize).min(self.width - 1)
    }
}
