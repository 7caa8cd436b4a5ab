//! HTTP with the user's proxies and certificate authorities.

mod agents;
mod client;
mod early_answer;
mod forward;
mod proxy;
mod reason;
mod response;
mod roots;
mod trouble;

pub(crate) use client::{Body, Http, Request};
pub(crate) use proxy::proxy_for;
pub(crate) use response::{Response, looks_like_page};
pub(crate) use roots::roots_as_pem;
