'use strict';

module.exports = [
  require('@eslint/js').configs.recommended,
  // tsc finds names that are not defined, and knows each platform's own.
  {languageOptions: {sourceType: 'script'}, rules: {'no-undef': 'off'}},
  // These scripts share one scope, so another file may be the one that uses a name.
  {
    files: ['review/render/page/scripts/*.js', 'tests/review/browser/*.js'],
    rules: {'no-unused-vars': ['error', {vars: 'local'}]},
  },
];
