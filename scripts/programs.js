// The programs that the project runs, and the packages that have them.

const everywhere = (name) => ({ "apt-get": name, dnf: name, apk: name, pacman: name, brew: name });

export const NEEDED = [
  { provides: ["redis-server"], system: { ...everywhere("redis"), "apt-get": "redis-server" }, conda: "redis-server" },
  { provides: ["ffmpeg", "ffprobe"], system: everywhere("ffmpeg"), conda: "ffmpeg" },
];

/** Without one of these its tests are skipped, or fail if CI is set. */
export const FOR_TESTS = [
  { provides: ["minio"], conda: "minio-server" },
  { provides: ["weed"], conda: "seaweedfs" },
  { provides: ["valkey-server"], conda: "valkey-server" },
  { provides: ["docker-compose"], conda: "docker-compose" },
  { provides: ["promtool"], debianArchives: ["promtool", "prometheus"] },
  { provides: ["chromium"], system: { ...everywhere("chromium"), brew: undefined } },
  { provides: ["curl"], system: everywhere("curl"), conda: "curl" },
  { provides: ["exiftool"], system: { ...everywhere("exiftool"), "apt-get": "libimage-exiftool-perl" } },
  { provides: ["jq"], system: everywhere("jq"), conda: "jq" },
  { provides: ["openssl"], system: everywhere("openssl"), conda: "openssl" },
];
