import type { ReactNode } from "react";
import { Form } from "../parts/form.js";
import { Preferences } from "./preferences.js";

/** A page that is one form, for logging in and for setting up. */
export function FormPage({
  title,
  children,
  onSubmit,
}: {
  title: string;
  children: ReactNode;
  onSubmit(): void;
}): ReactNode {
  return (
    <main className="form-page">
      <Form className="card stack" onSubmit={onSubmit}>
        <img src="/icon.svg" alt="" width={40} height={40} />
        <h1>{title}</h1>
        {children}
      </Form>
      <div className="row">
        <Preferences />
      </div>
    </main>
  );
}
