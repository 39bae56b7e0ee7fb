apiVersion: v1
kind: Service
metadata:
  name: refprep
spec:
  selector:
    app.kubernetes.io/name: refprep
  ports:
    - name: http
      port: 80
      targetPort: http
