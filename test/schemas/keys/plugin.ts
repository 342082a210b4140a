export const PLUGIN_KEYS = {
  'judge.weight':
    "A member's share in the case's score, which a case has if any member has a weight. Default: 1.",
  'judge.with_skill_only':
    'The member can hold only with the skill. Beside a baseline with no skill, it is shown but counts on neither side.',
}
