mod limits;
mod sh;
mod small;
mod tar;
