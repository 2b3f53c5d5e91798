import type { AuditView } from "../views.ts";

export interface Auditor {
  checked: AuditView["checked"];
  mismatch(subject: string, problem: string): void;
}
