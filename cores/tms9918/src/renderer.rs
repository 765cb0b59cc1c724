//! Owns the framebuffer, and renders only the rows that changed since the previous frame.

use crate::layout::{Layout, Mode, usage};
use crate::render_context::{ColourTable, Line, RenderContext};
use crate::rows::{ROWS, RowSet};
use crate::sprites::Row;
use crate::timing::{DISPLAY_COLUMN, LINES_ABOVE, Position, split_into_lines};
use crate::{DISPLAY_HEIGHT, LEFT_BORDER, LINE, Variant, Vram, WIDTH};

/// When the framebuffer's first pixel is computed: one cell before it is displayed.
const ORIGIN: Position = LINES_ABOVE * LINE + DISPLAY_COLUMN - LEFT_BORDER as u32 - 8;

#[derive(Clone, Debug)]
pub(crate) struct Renderer {
    variant: Variant,
    lines: [Line; Variant::Tms9929a.height()],
    position: Position,
    /// The rows whose background must be rendered again, in this frame and in the next. The bit after
    /// the last row represents the top and bottom borders.
    dirty_rows: [RowSet; 2],
    /// Each line's background, cached so that moving a sprite does not render it again.
    backgrounds: [Option<Line>; DISPLAY_HEIGHT],
    pub colour_table: ColourTable,
    pub is_enabled: bool,
}

/// What must be rendered before a VRAM byte changes.
pub(crate) enum PendingRender {
    Nothing,
    EarlierLines,
    Everything,
}

impl Renderer {
    pub fn new(variant: Variant) -> Self {
        Self {
            variant,
            lines: [[0; WIDTH]; _],
            position: 0,
            dirty_rows: [0; 2],
            backgrounds: [None; _],
            colour_table: ColourTable::new(),
            is_enabled: true,
        }
    }

    pub fn pixels(&self) -> &[u8] {
        self.lines[..self.variant.height()].as_flattened()
    }

    pub fn start_frame(&mut self) {
        self.position = 0;
        self.dirty_rows = [self.dirty_rows[1], 0];
    }

    /// Continues from `now`, and renders the rest of this frame and all of the next.
    pub fn restart_at(&mut self, now: Position) {
        (self.position, self.dirty_rows) = (now, [RowSet::MAX; 2]);
    }

    /// Marks all rows dirty for one frame from `now`.
    pub fn invalidate(&mut self, now: Position) {
        self.invalidate_rows(now, RowSet::MAX);
        self.dirty_rows[1] |= 1 << ROWS;
    }

    /// Marks `rows` dirty for one frame from `now`.
    #[inline]
    pub fn invalidate_rows(&mut self, now: Position, rows: RowSet) {
        let started_rows = self.row_at(now).map_or(0, |row| !(RowSet::MAX << 1 << row));
        self.dirty_rows[0] |= rows;
        self.dirty_rows[1] |= rows & started_rows;
    }

    /// The start of the first of `rows` that is not fully rendered, if there is one in this frame.
    #[inline]
    pub fn find_next_row_start(&self, rows: RowSet) -> Option<Position> {
        let undrawn = rows & RowSet::MAX << self.row_at(self.position).unwrap_or(0);
        (undrawn != 0).then(|| (self.variant.first_line() + 8 * undrawn.trailing_zeros()) * LINE)
    }

    /// The row at `time`. Rows below the display continue the numbering.
    #[inline]
    fn row_at(&self, time: Position) -> Option<u32> {
        Some((time / LINE).checked_sub(self.variant.first_line())? / 8)
    }

    /// The pending render that may read the old value at `address`, whose tables are `usage`.
    #[inline(always)]
    pub fn find_pending_render(
        &self,
        now: Position,
        layout: &Layout,
        vram: &Vram,
        address: usize,
        usage: u8,
    ) -> PendingRender {
        let top = self.variant.first_line();
        let first = (self.position / LINE).saturating_sub(top) as usize;
        let Some(last) = (now / LINE).checked_sub(top).map(|line| line as usize) else {
            return PendingRender::Nothing;
        };
        if first >= DISPLAY_HEIGHT {
            return PendingRender::Nothing;
        }
        let columns = layout.columns();
        let is_read_now = match usage & usage::BACKGROUND {
            usage::CELL_ROWS if address.wrapping_sub(first) % 8 > last - first => {
                return PendingRender::Nothing;
            }
            usage::CELL_ROWS => address % 8 == last % 8 && layout.shows(vram, last, address / 8),
            usage::NAMES => {
                let row = address.wrapping_sub(layout.names) / columns;
                if !(first / 8..=last / 8).contains(&row) {
                    return PendingRender::Nothing;
                }
                row == last / 8
            }
            _ => true,
        };
        if is_read_now {
            PendingRender::Everything
        } else {
            PendingRender::EarlierLines
        }
    }

    /// Renders up to `now`, which `rows` must have reached.
    pub fn run_to(&mut self, now: Position, layout: &Layout, vram: &Vram, rows: &[Row]) {
        let now = now.max(self.position);
        let from = self.position.saturating_sub(ORIGIN);
        let to = now.saturating_sub(ORIGIN);
        self.position = now;
        if !self.is_enabled {
            return;
        }
        for (y, columns) in split_into_lines(from..to.min(self.variant.height() as u32 * LINE)) {
            let line = (y as usize).wrapping_sub(self.variant.top_border());
            let row = rows.get(line);
            let is_dirty = self.dirty_rows[0] >> ROWS.min(line / 8) & 1 != 0;
            let columns = columns.start as usize..WIDTH.min(columns.end as usize);
            if columns.is_empty() || !is_dirty && !row.is_some_and(|row| row.changed) {
                continue;
            }
            let pixels = &mut self.lines[y as usize];
            let colour_table = &self.colour_table;
            match row.filter(|_| layout.mode != Mode::Blank) {
                None if columns == (0..WIDTH) => *pixels = [colour_table.backdrop(); WIDTH],
                None => pixels[columns].fill(colour_table.backdrop()),
                Some(row) => {
                    let (render_context, background) = (
                        RenderContext {
                            layout,
                            vram,
                            colour_table,
                        },
                        &mut self.backgrounds[line],
                    );
                    if is_dirty {
                        *background = None;
                    }
                    if columns == (0..WIDTH) {
                        render_context.render_line(pixels, background, line, row);
                    } else {
                        render_context.render_span(pixels, line, columns, row);
                    }
                }
            }
        }
    }
}
