mod sh;
mod small;
mod tar;
