//! The bits of fetches, in both directions. Each size has a layout for each channel where it can start.

use super::layouts::{Layouts, pack};
use crate::listing::{CHANNELS, Fetch, LINE_BYTES, Register, Resource};

const SIZES: [u32; 5] = [1, 2, 4, 8, 16];
const LINE_LAYOUT: &str = "FetchLine";

fn layout_name(bytes: u32, channel: u8) -> String {
    format!("Fetch{bytes}To{}", CHANNELS[usize::from(channel)])
}

pub fn encode(layouts: &Layouts, fetch: &Fetch) -> Result<u128, String> {
    let Fetch { bytes, result, address, offset, .. } = *fetch;
    let (name, resource) = match fetch.resource {
        Resource::Bytes(resource) => (layout_name(bytes, result.channel), resource),
        Resource::Lines(Some(buffer)) => (LINE_LAYOUT.into(), buffer),
        Resource::Lines(None) => {
            return Err("this doesn't say which constant buffer it reads: add `, #N`".into());
        }
    };
    let values = [
        ("d", result.number),
        ("address", address.number),
        ("address_channel", address.channel.into()),
        ("offset", offset),
        ("resource", resource),
    ];
    pack(layouts.named(&name)?, &values)
}

pub fn decode(layouts: &Layouts, bits: u128) -> Option<Fetch> {
    let of_size = |(bytes, channel)| {
        let fields = layouts.unpack(&layout_name(bytes, channel), bits)?;
        Some((fields, bytes, channel, Resource::Bytes(fields.get("resource"))))
    };
    let of_line = || {
        let fields = layouts.unpack(LINE_LAYOUT, bits)?;
        Some((fields, LINE_BYTES, 0, Resource::Lines(Some(fields.get("resource")))))
    };
    let channels = |bytes| (0..if bytes > 4 { 1 } else { 4 }).map(move |channel| (bytes, channel));
    let (fields, bytes, channel, resource) =
        SIZES.into_iter().flat_map(channels).find_map(of_size).or_else(of_line)?;
    Some(Fetch {
        bytes,
        result: Register { number: fields.get("d"), channel },
        address: Register {
            number: fields.get("address"),
            channel: (fields.get("address_channel") % 4) as u8,
        },
        offset: fields.get("offset"),
        resource,
        line: 0,
    })
}
