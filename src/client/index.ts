import type { Service } from "../operations/service.ts";
export declare function createClient(options: { server: string; token: string }): Service;
