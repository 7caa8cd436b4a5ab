mod dash;
mod gitops;
mod gnu;
mod kubernetes;
