'use strict';

module.exports = [
  require('@eslint/js').configs.recommended,
  // tsc finds names that are not defined, and knows each platform's own.
  {languageOptions: {sourceType: 'script'}, rules: {'no-undef': 'off'}},
];
