/** The ways on from a change that needs approval, best first. */
export const CHOICES = ["migrate", "keep", "replay", "reset"] as const;
export type Choice = (typeof CHOICES)[number];
