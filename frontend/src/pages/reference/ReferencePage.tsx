import "swagger-ui-dist/swagger-ui.css";

import { useEffect, useRef } from "react";
import SwaggerUI from "swagger-ui-dist/swagger-ui-bundle.js";

import { useTitle } from "../common/useTitle";
import css from "./reference.module.css";

export function ReferencePage() {
  useTitle("API");
  const node = useRef<HTMLDivElement>(null);
  useEffect(() => {
    SwaggerUI({
      domNode: node.current,
      url: "/api/openapi.json",
      // Its default sends the schema's address to swagger.io.
      validatorUrl: null,
      defaultModelsExpandDepth: 0,
      filter: true,
    });
  }, []);
  return <div ref={node} className={css.paper} />;
}
