//! The rows of a column that were written lately.

use super::row::{CHUNK_ROWS, Row, Rows};

/// Past this many rows, copying the whole column is as quick.
const MOST_ROWS: usize = CHUNK_ROWS / 4;

/// A moment in the history of one column. It is never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark(u64);

#[derive(Debug, Default)]
pub struct Journal {
    /// How many entries came before `rows` and are forgotten.
    forgotten: u64,
    rows: Vec<Row>,
}

impl Journal {
    #[inline]
    pub fn now(&self) -> Mark {
        Mark(self.forgotten + self.rows.len() as u64)
    }

    /// The rows written after `mark`, perhaps with repeats.
    #[inline]
    pub fn since(&self, mark: Mark) -> Rows<'_> {
        let start = mark.0.checked_sub(self.forgotten);
        start.and_then(|start| self.rows.get(start as usize..)).map_or(Rows::All, Rows::Only)
    }

    #[inline(always)]
    pub fn note(&mut self, rows: Rows<'_>) {
        match rows {
            Rows::Only([]) => {}
            Rows::Only(&[row]) if self.rows.len() < 2 * MOST_ROWS => self.rows.push(row),
            _ => self.note_many(rows),
        }
    }

    #[inline]
    fn note_many(&mut self, rows: Rows<'_>) {
        match rows {
            Rows::Only(rows) if rows.len() <= MOST_ROWS => {
                if self.rows.len() + rows.len() > 2 * MOST_ROWS {
                    self.forget(self.rows.len() - MOST_ROWS / 2);
                }
                self.rows.extend_from_slice(rows);
            }
            _ => {
                self.forgotten = self.now().0 + 1;
                self.rows.clear();
            }
        }
    }

    #[cold]
    fn forget(&mut self, count: usize) {
        self.rows.drain(..count);
        self.forgotten += count as u64;
    }
}
