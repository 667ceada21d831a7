// A component imports its style sheet, and the build gathers them all into one.
declare module "*.css";
