//! The distribution protocol. `Client::send` carries any request, and the other files add methods to the client.

mod challenge;
mod client;
mod manifests;
mod pages;
mod referrers;
mod referrers_tag;
mod token;
mod upload;

pub(crate) use client::{Client, Registries};
pub(crate) use manifests::MAX_MANIFEST_SIZE;
pub(crate) use referrers::Listing;
pub(crate) use upload::Arrival;
