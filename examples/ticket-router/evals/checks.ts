import type { Check } from 'evalcase'

/** This check only measures, so it fails no case. The suite's gate sets a limit on its mean. */
export const confidence: Check = ({ reply }) => ({ scores: { confidence: JSON.parse(reply).confidence } })
