import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
var firstLine=text=>text.split(`
`,1).join();export{firstLine};
