mod dash;
mod gnu;
mod kubernetes;
