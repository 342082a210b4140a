import { evalcase } from 'evalcase'
import { defineConfig } from 'vitest/config'

export default defineConfig({ plugins: [evalcase()] })
