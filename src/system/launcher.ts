const LAUNCHERS: Record<string, string> = { npm: 'npx ', pnpm: 'pnpm ', yarn: 'yarn ', bun: 'bunx ' }

/** What the user types before an installed command, going by the package manager that started this process. */
export function launcher(userAgent = process.env.npm_config_user_agent): string {
  return LAUNCHERS[userAgent?.split('/')[0] ?? ''] ?? ''
}
