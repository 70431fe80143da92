#!/usr/bin/env node
import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{requireNode}from"./chunk-ZPSMCJLF.mjs";import"./chunk-2PYXE35R.mjs";import"./chunk-7BMHMQ75.mjs";process.argv.some(word=>["--help","-h","--version","-V"].includes(word))||requireNode();var{runProgram}=await import("./program-5BUAG4AB.mjs");await runProgram(process.argv);
