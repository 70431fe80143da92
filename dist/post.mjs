import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{requireNode}from"./chunk-ZPSMCJLF.mjs";import"./chunk-2PYXE35R.mjs";import"./chunk-7BMHMQ75.mjs";requireNode();var[{runInFrame},{postStep}]=await Promise.all([import("./frame-5ZVZ5SKY.mjs"),import("./post-step-KTXYWGXB.mjs")]);await runInFrame("step",postStep);
