const app = require("express")();
const bcrypt = require("bcrypt");

app.get("/", async (_, reply) => {
    const tls = await fetch("https://127.0.0.1:8443").then(() => "trusted", () => "refused");
    const matches = bcrypt.compareSync("word", bcrypt.hashSync("word", 4));
    const script = require("child_process").execFileSync("/app/node_modules/semver/bin/semver.js", ["v1.2.3"]);
    reply.send(`first ${matches} ${require("os").userInfo().username} ${script.toString().trim()} ${tls}`);
});
app.listen(8080);
