// A command in miniature: uses the built-in Redis until its input closes, and outlasts Ctrl-C as workers do.
import { useEmbeddedRedis } from "../../cli/redis/embedded.ts";

process.on("SIGINT", () => console.log("interrupted"));
const redis = await useEmbeddedRedis(process.argv[2]);
console.log(redis.url);
process.stdin.resume().on("end", () => redis.release());
