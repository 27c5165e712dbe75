// CommonJS, so that NODE_PATH can name the packages that scripts/lint.sh installs under target/.
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  { rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  { files: ['**/*.mjs'], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ['scripts/*.js', '**/*.cjs'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['crates/throng-web/page/*.js'], languageOptions: { sourceType: 'module', globals: { ...globals.browser, ...globals.worker } } },
];
