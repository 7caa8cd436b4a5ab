CREATE TABLE fruit (name varchar(20));
INSERT INTO fruit VALUES ('cherry'), ('Banana'), ('apple');
