//! Table look-ups at a symbolic index.

use super::{Bit, Circuit, Vector};

impl Circuit {
    /// Each value that `index` can have if its distinct nodes are independent, in ascending order.
    /// It is `None` if there are more than `max_count`. `index` has at most 32 bits.
    pub fn list_values(&self, index: &[Bit], max_count: usize) -> Option<Vec<u32>> {
        let mut values = vec![0];
        for (position, &bit) in index.iter().enumerate() {
            let earlier = (index[..position].iter()).position(|other| other.node() == bit.node());
            if let Some(constant) = bit.as_constant() {
                (values.iter_mut()).for_each(|value| *value |= u32::from(constant) << position);
            } else if let Some(earlier) = earlier {
                let complement = u32::from(index[earlier] != bit);
                for value in &mut values {
                    *value |= ((*value >> earlier & 1) ^ complement) << position;
                }
            } else if values.len() * 2 > max_count {
                return None;
            } else {
                let count = values.len();
                values.extend_from_within(..);
                (values[count..].iter_mut()).for_each(|value| *value |= 1 << position);
            }
        }
        values.sort_unstable();
        Some(values)
    }

    /// The entry whose key equals `index`. Keys ascend, and entries have one width.
    /// The result is unspecified for an `index` that is not a key.
    pub fn look_up_bits<T: AsRef<[Bit]>>(
        &mut self,
        index: &[Bit],
        entries: &[(u32, T)],
    ) -> Vec<Bit> {
        let [(first, entry), .., (last, _)] = entries else {
            return (entries.first()).map_or(Vec::new(), |(_, entry)| entry.as_ref().to_vec());
        };
        if (entries.iter()).all(|(_, other)| other.as_ref() == entry.as_ref()) {
            return entry.as_ref().to_vec();
        }
        let position = (first ^ last).ilog2();
        let middle = entries.partition_point(|(key, _)| key >> position & 1 == 0);
        let otherwise = self.look_up_bits(index, &entries[..middle]);
        let then = self.look_up_bits(index, &entries[middle..]);
        self.select_bits(index[position as usize], &then, &otherwise)
    }

    /// `table[index]`. The result is unspecified for an `index` outside the table.
    pub fn look_up(&mut self, index: &Vector, table: &[Vector]) -> Vector {
        let is_signed = table.iter().any(Vector::is_signed);
        let width = table.iter().map(Vector::width).max().unwrap_or(0) + usize::from(is_signed);
        let entries: Vec<_> = (0..).zip(table.iter().map(|v| v.to_bits(width))).collect();
        Vector::from_bits(self.look_up_bits(&index.to_bits(32), &entries), is_signed)
    }
}
