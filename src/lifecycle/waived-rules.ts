const PICTURE_RULE = /^the picture is (black|frozen) /;

/** The rules that a video may break because its clip broke one. Captions light up a black picture, and leave it still. */
const INHERITED: Record<string, string[]> = { frozen: ["frozen"], black: ["black", "frozen"] };

function pictureRuleOf(problem: string): string {
  return PICTURE_RULE.exec(problem)?.[1] ?? "";
}

export function canBeInherited(problem: string): boolean {
  return pictureRuleOf(problem) !== "";
}

/** A video's problems, without those that come from a problem which a person has accepted in its clip. */
export function withoutInherited(problems: string[], acceptedInClip: string[]): string[] {
  const waived = acceptedInClip.flatMap((problem) => INHERITED[pictureRuleOf(problem)] ?? []);
  return problems.filter((problem) => !waived.includes(pictureRuleOf(problem)));
}
