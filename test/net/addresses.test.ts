import { expect, test } from "vitest";
import { isPublicAddress } from "../../src/net/addresses.ts";

test.each([
  ["loopback", ["127.0.0.1", "127.8.8.8", "::1"]],
  ["unspecified", ["0.0.0.0", "0.1.2.3", "::"]],
  ["private", ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "fc00::1", "fd12::1", "fec0::1"]],
  ["shared", ["100.64.0.1", "198.18.0.1"]],
  ["link-local", ["169.254.1.1", "fe80::1"]],
  ["group", ["224.0.0.1", "255.255.255.255", "240.0.0.1", "ff02::1"]],
  ["IPv4-in-IPv6", ["::ffff:10.0.0.1", "::ffff:7f00:1", "::7f00:1", "64:ff9b::a00:1", "2002:a00:1::", "2001::1"]],
])("%s addresses are not public", (_kind, addresses) => {
  expect(addresses.filter(isPublicAddress)).toEqual([]);
});

test("ordinary addresses are public", () => {
  const addresses = ["93.184.216.34", "172.32.0.1", "100.128.0.1", "2606:2800:220:1::1"];
  expect(addresses.filter(isPublicAddress)).toEqual(addresses);
});
