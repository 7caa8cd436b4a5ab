mod dash;
mod decompress;
mod gitops;
mod gnu;
mod grep;
mod kubernetes;
mod listening;
mod script_sh;
