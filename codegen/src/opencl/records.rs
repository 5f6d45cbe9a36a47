//! How panics and prints reach the host: the C that writes their records, and the Rust that reads them.

use super::writer::Writer;
use crate::ir::{Operand, Site};

/// The words of a fault record before those of the message.
pub(super) const FAULT_HEADER: usize = 4;

/// The first panic of a launch. Its record is the site's number plus one (zero until then), the three ids of the
/// work-item, and the words of the message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The check that failed.
    pub site: Site,
    /// Whose it was.
    pub work_item: [u64; 3],
    /// The words of its message, and then whatever else the record held.
    pub words: Vec<u64>,
}

impl Fault {
    /// The panic in `record`, if there was one.
    pub fn decode(record: &[u64]) -> Option<Self> {
        let (&[state, x, y, z], words) = record.split_first_chunk::<FAULT_HEADER>()?;
        let site = Site::new((state as u32).checked_sub(1)? as usize);
        Some(Self { site, work_item: [x, y, z], words: words.to_vec() })
    }
}

/// What a launch printed. The buffer's first word counts the words claimed in its low half and the lines dropped in its
/// high half. Each line is the site's number plus one, with the count of its words in the high half, and then those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    /// The site and words of each line. One work-item's are in order.
    pub lines: Vec<(Site, Vec<u64>)>,
    /// How many lines did not fit.
    pub dropped: u64,
}

impl Printed {
    /// How much of the buffer is worth reading, given its first word. It may be more than the buffer holds.
    pub fn words_used(first_word: u64) -> usize {
        1 + first_word as u32 as usize
    }

    /// The lines in `buffer`.
    pub fn decode(buffer: &[u64]) -> Self {
        let Some(&first) = buffer.first() else { return Self::default() };
        let (mut rest, mut lines) = (&buffer[1..Self::words_used(first).min(buffer.len())], Vec::new());
        while let Some(&head) = rest.split_off_first()
            && let Some(site) = (head as u32).checked_sub(1)
            && let Some(words) = rest.split_off(..(head >> 32) as usize)
        {
            lines.push((Site::new(site as usize), words.to_vec()));
        }
        Self { lines, dropped: first >> 32 }
    }
}

/// Each name after a comma and `prefix`.
fn listed(prefix: &str, names: &[String]) -> String {
    names.iter().map(|name| format!(", {prefix}{name}")).collect()
}

fn word_names(count: usize) -> Vec<String> {
    (0..count).map(|word| format!("word{word}")).collect()
}

impl Writer<'_> {
    fn words(&mut self, words: &[Operand]) -> String {
        words.iter().map(|&word| format!(", {}", self.bits(word).text)).collect()
    }

    /// A statement that reports a panic, and then returns if it `ends` the thread.
    pub(super) fn panic(&mut self, site: Site, words: &[Operand], ends: bool) -> String {
        let ids = if self.legalised.hardware_ids { 0 } else { usize::from(self.kernel.rank).min(words.len()) };
        let count = words.len() - ids;
        self.fault_words = self.fault_words.max(Some(FAULT_HEADER + count));
        let given: Vec<_> = ["x", "y", "z"][..ids].iter().map(|&id| id.to_owned()).chain(word_names(count)).collect();
        let function = self.helper(format!("rust_panic{count}"), |_, name| {
            let id = |axis: usize| match ids {
                0 => format!("get_global_id({axis})"),
                _ if axis < ids => given[axis].clone(),
                _ => "0".to_owned(),
            };
            let fields = (0..3).map(id).chain(word_names(count)).zip(1..);
            let stores: String = fields.map(|(field, place)| format!("    record[{place}] = {field};\n")).collect();
            format!(
                "void {name}(__global ulong *record, __global uint *alarm, uint site{}) {{
    if (atomic_cmpxchg((volatile __global uint *)record, 0, site + 1) != 0) return;
{stores}    *alarm = 1;
}}",
                listed("ulong ", &given)
            )
        });
        let short = self.helper(format!("{}{count}", if ends { "PANIC" } else { "REPORT" }), |_, name| {
            let given = listed("", &given);
            let call = format!("{function}(faults + fault_at, alarms + fault_at, site{given})");
            let body = if ends { format!("do {{ {call}; return; }} while (0)") } else { call };
            format!("#define {name}(site{given}) \\\n    {body}")
        });
        format!("{short}({}{});", site.index(), self.words(words))
    }

    /// A statement that sends a line to the host.
    pub(super) fn print(&mut self, site: Site, words: &[Operand]) -> String {
        self.prints = true;
        let (count, given) = (words.len(), word_names(words.len()));
        let function = self.helper(format!("rust_print{count}"), |_, name| {
            let stores: String =
                (0..count).map(|word| format!("    lines[at + {}] = word{word};\n", word + 1)).collect();
            // Claims stop once the buffer is full, so that their count cannot wrap round.
            format!(
                "void {name}(__global ulong *lines, uint capacity, uint site{parameters}) {{
    volatile __global uint *counts = (volatile __global uint *)lines;
    uint at = atomic_add(counts, 0) < capacity ? atomic_add(counts, {length}) + 1 : capacity;
    if (at + {length} > capacity) {{
        if (at < capacity) lines[at] = 0;
        atomic_inc(counts + 1);
        return;
    }}
    lines[at] = upsample({count}u, site + 1);
{stores}}}",
                parameters = listed("ulong ", &given),
                length = count + 1,
            )
        });
        format!("{function}(printed, print_capacity, {}{});", site.index(), self.words(words))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_print_buffer_keeps_whole_lines_and_counts_the_rest() {
        let printed = Printed::decode(&[3 << 32 | 9, 2 << 32 | 5, 10, 11, 1, 0, 77]);
        assert_eq!(printed, Printed { lines: vec![(Site::new(4), vec![10, 11]), (Site::new(0), vec![])], dropped: 3 });
        assert_eq!(Printed::decode(&[0, 1, 1]), Printed::default());
    }

    #[test]
    fn a_zeroed_record_is_no_fault() {
        assert_eq!(Fault::decode(&[0, 1, 2, 3, 4]), None);
        assert_eq!(
            Fault::decode(&[1, 1, 2, 3, 4]),
            Some(Fault { site: Site::new(0), work_item: [1, 2, 3], words: vec![4] })
        );
    }
}
