mod limits;
mod listening;
mod sh;
mod small;
mod tar;
mod text;
